description: The cuSOLVER-like interface to rocSOLVER
license: MIT
source:
  git: https://github.com/ROCm/hipSOLVER
  rev: "{{ release.tag }}"
depends: [clr, rocm-cmake, rocblas, rocsolver]
build:
  system: cmake
  options:
    CMAKE_CXX_COMPILER: "{{ sysroot }}/lib/llvm/bin/clang++"
    BUILD_FORTRAN_BINDINGS: OFF
    BUILD_WITH_SPARSE: OFF   # the sparse routines then open rocSPARSE and the host's CHOLMOD at run time
  memory_per_job: 700M
estimate: {cpu: 1m, serial: 20s, disk: 30M}
tests:
  - name: the library loads and checks its arguments
    run:
      - c++ -std=c++17 -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/hipsolver.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lhipsolver -lamdhip64 -o smoke
      - ./smoke
  - name: a Cholesky factor is right
    needs_gpu: true
    run:
      - c++ -std=c++17 -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/hipsolver.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lhipsolver -lamdhip64 -o smoke
      - ./smoke gpu
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      CMakeLists.txt and those under library, of 6.4.1.
  rocm-7.2.3:
    level: checked
    note: >-
      CMakeLists.txt of 6.4.1 and of hipSOLVER 3.7 (rocm-libraries 068103e). The latter downloads
      OpenBLAS; Gentoo's recipe shows that 7.2.0 does not yet.
releases:
  rocm-7.2.3:
    source: {git: "https://github.com/ROCm/rocm-libraries", subdir: projects/hipsolver, submodules: false}
