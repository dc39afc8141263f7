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
