description: Sparse linear algebra for HIP
license: MIT
source:
  git: https://github.com/ROCm/rocSPARSE
  rev: "{{ release.tag }}"
depends: [clr, rocm-cmake, rocprim, rocblas]
gpus:
  supported: [gfx900, gfx906, gfx908, gfx90a, gfx942, "gfx10*", "gfx11*", "gfx120*"]   # no gfx950, like rocBLAS
  kernels: [lib/librocsparse.so.*]
build:
  system: cmake
  options:
    CMAKE_CXX_COMPILER: "{{ sysroot }}/lib/llvm/bin/clang++"
    GPU_TARGETS: "{{ gpus | join(';') }}"
    BUILD_WITH_ROCBLAS: ON
    BUILD_CLIENTS_SAMPLES: OFF
  memory_per_job: 3G
estimate: {cpu: 30m, cpu_per_gpu: 1.5h, serial: 10m, disk: 3G}
tests:
  - name: the library loads and checks its arguments
    run:
      - c++ -std=c++17 -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/rocsparse.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lrocsparse -lamdhip64 -o smoke
      - ./smoke
  - name: a gather picks the right elements
    needs_gpu: true
    run:
      - c++ -std=c++17 -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/rocsparse.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lrocsparse -lamdhip64 -o smoke
      - ./smoke gpu
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      CMakeLists.txt, cmake/Dependencies.cmake and library/CMakeLists.txt of 6.4.3.
  rocm-7.2.3:
    level: checked
    note: >-
      A later CMakeLists.txt (rocm-libraries 02b550c), and Gentoo's recipe for 7.2.0.
releases:
  rocm-7.2.3:
    source: {git: "https://github.com/ROCm/rocm-libraries", subdir: projects/rocsparse, submodules: false}
    depends: [clr, rocm-cmake, rocprim, rocblas, roctracer]
    gpus: {supported: null}
  rocm-6.4-trixie:
    source:
      debian: {source: rocsparse, version: 6.4.3-3, file: rocsparse_6.4.3.orig.tar.gz}
      sha256: fca59e70da33a046be36ea2fe83ba18ea8f0a5c9efd255e0427802ba3a134d0a
    prebuilt:
      - debian: {binary: librocsparse1, version: 6.4.3-3}
        sha256: eab66063fc7d128cc7386243f91a79078f5cedefd235e826d21c2e324f75b695
      - debian: {binary: librocsparse-dev, version: 6.4.3-3}
        sha256: 25f7af9043a2b8e1d6bfcc9ae8b8f94612a20d5f05b9b72f33f6500ed7a894e9
    gpus:   # those of rocBLAS
      supported: [gfx900, gfx906, gfx908, gfx90a, gfx1010, gfx1030, "gfx110[0-2]"]
