description: Collective communication between GPUs, with NCCL's interface
license: BSD-3-Clause AND MIT
source:
  git: https://github.com/ROCm/rccl
  rev: "{{ release.tag }}"
  submodules: false   # only MSCCL++ needs them
depends: [clr, rocm-cmake, rocm-core, rocm-smi, rocprofiler-register, roctracer, hipify]
gpus:
  supported: [gfx906, gfx908, gfx90a, gfx942, gfx1030, gfx1100, gfx1101, gfx1102, gfx1200, gfx1201]
  kernels: [lib/librccl.so.*]
host: [git, perl]
build:
  system: cmake
  options:
    CMAKE_CXX_COMPILER: "{{ sysroot }}/lib/llvm/bin/clang++"
    GPU_TARGETS: "{{ gpus | join(';') }}"
    ROCM_PATH: "{{ sysroot }}"   # it reads .info/version there
    BUILD_TESTS: OFF
    ENABLE_MSCCLPP: OFF   # a second project, for gfx942 on two distributions
    ENABLE_MSCCL_KERNEL: OFF
  env:
    CXX: "{{ sysroot }}/lib/llvm/bin/clang++"   # its toolchain file reads this
  # Each compile, and the link, which generates all the GPU code, works on several GPUs at once.
  memory: 8G
  memory_per_job: 4G
estimate: {cpu: 20m, cpu_per_gpu: 1.5h, serial: 30m, disk: 5G}
tests:
  - name: the library matches its header
    run:
      - c++ -std=c++17 -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/rccl.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lrccl -lamdhip64 -o smoke
      - ./smoke
  - name: a sum over one rank returns its input
    needs_gpu: true
    run:
      - c++ -std=c++17 -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/rccl.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lrccl -lamdhip64 -o smoke
      - ./smoke gpu
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      CMakeLists.txt from before (a fork, 7166e94) and after (5ae6000) this release, which agree on the
      options. The list of GPUs is the later one without gfx950.
  rocm-7.2.3:
    level: checked
    note: >-
      CMakeLists.txt at 5ae6000 and cmake/Dependencies.cmake at 01469d8; Gentoo's recipe for 7.2.0. The
      tag was seen for 7.2.2 and 7.2.4.
releases:
  rocm-7.2.3:
    depends: [clr, rocm-cmake, rocm-core, rocm-smi, rocprofiler-register, roctracer, hipify, fmt]   # or fmt is downloaded
    gpus:
      supported: [gfx906, gfx908, gfx90a, gfx942, gfx950, gfx1030, gfx1100, gfx1101, gfx1102, gfx1200, gfx1201]
