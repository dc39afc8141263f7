description: The cuBLAS-like interface to rocBLAS and rocSOLVER
license: MIT
source:
  git: https://github.com/ROCm/hipBLAS
  rev: "{{ release.tag }}"
depends: [clr, rocm-cmake, hipblas-common, rocblas, rocsolver]
host: [git, gfortran]
build:
  system: cmake
  options:
    CMAKE_CXX_COMPILER: "{{ sysroot }}/lib/llvm/bin/clang++"
    BUILD_WITH_SOLVER: ON   # PyTorch calls the batched LU and QR routines
    BUILD_CLIENTS_TESTS: OFF
    BUILD_CLIENTS_BENCHMARKS: OFF
  memory_per_job: 1G
estimate: {cpu: 1m, serial: 40s, disk: 50M}
tests:
  - name: the library reaches rocBLAS
    run:
      - c++ -std=c++17 -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/hipblas.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lhipblas -lamdhip64 -o smoke
      - ./smoke
  - name: a dot product is right
    needs_gpu: true
    run:
      - c++ -std=c++17 -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/hipblas.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lhipblas -lamdhip64 -o smoke
      - ./smoke gpu
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      An older library/src/CMakeLists.txt (00b0358) and a later CMakeLists.txt (rocm-libraries 038025f),
      which agree on the options.
  rocm-7.2.3:
    level: checked
    note: >-
      A later CMakeLists.txt (hipBLAS 3.6, rocm-libraries 038025f), and Gentoo's recipe for 7.2.0.
releases:
  rocm-7.2.3:
    source: {git: "https://github.com/ROCm/rocm-libraries", subdir: projects/hipblas, submodules: false}
