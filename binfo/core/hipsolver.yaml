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
  rocm-6.4-trixie:
    source:
      debian: {source: hipsolver, version: 6.4.1-1, file: hipsolver_6.4.1.orig.tar.gz}
      sha256: 86ac30d5cf741a254485ed54c7f51e4c9bc9803cda31dab8e86f11b39742b28e
    prebuilt:
      - debian: {binary: libhipsolver0, version: 6.4.1-1}
        sha256: bdb0a4b5b2476a843d4fea7aa75e68838c34b398ef5ec75c20dfc0cd1124f02d
      - debian: {binary: libhipsolver-dev, version: 6.4.1-1}
        sha256: a4f8f36ad14a1c61813f58d28d29902e0874f465fcfca2ecc3dac7be4dec418a
