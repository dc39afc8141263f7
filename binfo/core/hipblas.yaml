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
  rocm-6.4-trixie:
    source: null   # Debian does not serve it
    build: null
    estimate: {cpu: 1s, cpu_per_gpu: null, serial: 1s, disk: 5M}
    prebuilt:
      - debian: {binary: libhipblas2, version: 6.4.4-1}
        sha256: eacf73ea0ab529df209fe4cdca19675fd5513a656f50d6d9cdcb5438a0d5894c
      - debian: {binary: libhipblas-dev, version: 6.4.4-1}
        sha256: 1d5cb2208dc7f4f42d88cb056af7d5158261c65ce79228a960a723023e31658c
    host: []
