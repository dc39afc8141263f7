description: Convolutions, normalisation and other deep learning primitives
license: MIT
note: >-
  Kernels are compiled at first use, so the first run of a model is slow.
  {{- ' composable_kernel is not used, since it lacks kernels for ' ~ gpus | reject('in', gpus_of('composable_kernel')) | join(', ') ~ '.'
  if gpus_of('composable_kernel') != gpus else '' }}
source:
  git: https://github.com/ROCm/MIOpen
  rev: "{{ release.tag }}"
  submodules: false   # only the tuning driver, fin
depends: [clr, comgr, rocm-cmake, half, hipblas, rocblas, rocrand, roctracer]
optional: [composable_kernel, hipblaslt]
gpus:   # no `kernels`: MIOpen holds their source, and compiles it with hiprtc
  supported: [gfx900, gfx906, gfx908, gfx90a, gfx942, "gfx10*", "gfx11*", "gfx120*"]   # no gfx950, like rocBLAS
host: [boost-filesystem, bzip2, libbz2, nlohmann-json, sqlite]
build:
  system: cmake
  options:
    CMAKE_CXX_COMPILER: "{{ sysroot }}/lib/llvm/bin/clang++"
    GPU_TARGETS: "{{ gpus | join(';') }}"
    MIOPEN_BACKEND: HIP
    BUILD_TESTING: OFF
    MIOPEN_BUILD_DRIVER: OFF
    MIOPEN_USE_MLIR: OFF
    # All GPUs or none: MIOpen picks these solvers by the GPU's name, whether or not their code was built.
    MIOPEN_USE_COMPOSABLEKERNEL: "{{ 'ON' if gpus_of('composable_kernel') == gpus else 'OFF' }}"
    MIOPEN_USE_HIPBLASLT: "{{ 'ON' if gpus_of('hipblaslt') else 'OFF' }}"
    # These guess good settings on CDNA with neural networks, and need frugally-deep and Eigen.
    MIOPEN_ENABLE_AI_IMMED_MODE_FALLBACK: OFF
    MIOPEN_ENABLE_AI_KERNEL_TUNING: OFF
    Boost_USE_STATIC_LIBS: OFF   # the host's static Boost cannot be linked into a shared library
  memory_per_job: 2500M
estimate: {cpu: 2h, cpu_per_gpu: 1h, serial: 5m, disk: 6G}
tests:
  - name: the library works out the shape of a convolution
    run:
      - c++ -std=c++17 -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/miopen.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lMIOpen -lamdhip64 -o smoke
      - ./smoke
  - name: an activation kernel compiles and runs
    needs_gpu: true
    run:
      - c++ -std=c++17 -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/miopen.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lMIOpen -lamdhip64 -o smoke
      - ./smoke gpu
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      CMakeLists.txt of MIOpen 3.4.0, this release's version, from a fork (178aaa1); Gentoo's recipe for
      6.4.3.
  rocm-7.2.3:
    level: checked
    note: >-
      CMakeLists.txt of MIOpen 3.5.1 from a fork of rocm-libraries (44ea6b4); Gentoo's recipe for 7.2.0.
releases:
  rocm-7.2.3:
    source: {git: "https://github.com/ROCm/rocm-libraries", subdir: projects/miopen, submodules: false}
    depends: [clr, comgr, rocm-cmake, half, rocblas, rocrand, roctracer]
    gpus: {supported: null}
  rocm-6.4-trixie:
    source: null   # Debian does not serve it
    build: null
    estimate: {cpu: 2s, cpu_per_gpu: null, serial: 2s, disk: 50M}
    # Debian 13 has no Boost 1.90.
    prebuilt:
      - debian: {binary: libmiopen1, version: 6.4.3+dfsg-1+b1}
        sha256: a12868f7673c5617c9ec1e5c927a7a23c3a35edf78ae80f27b42d8ac796dbb62
      - debian: {binary: libmiopen-dev, version: 6.4.3+dfsg-1+b1}
        sha256: 084e272a0ee00ade0610eed70dc7840f7faa7633ed9e0f14720e0ae293ed2720
      - debian: {binary: libboost-atomic1.90.0, version: 1.90.0-6.1+b1}
        sha256: 3ac8fad0dc296353eb60826b544d3c8e2818f3623ecca2472524d20dd155b496
      - debian: {binary: libboost-filesystem1.90.0, version: 1.90.0-6.1+b1}
        sha256: 2b6229f3165ca603f4607e0aa133fa4df4af579f59c4f12a730642fff0a0558d
    note: >-
      Kernels are compiled at first use, so the first run of a model is slow. Debian's MIOpen has no
      tuning databases, and calls its compilers by paths that only the base has, so use `babs run`.
    depends: [clr, rocblas, rocrand, roctracer]
    optional: []
    gpus:   # those of rocBLAS
      supported: [gfx900, gfx906, gfx908, gfx90a, gfx1010, gfx1030, "gfx110[0-2]"]
    host: [libbz2, sqlite, zstd]
    exports:
      # Without an assembler, MIOpen leaves out its fastest convolutions.
      MIOPEN_EXPERIMENTAL_GCN_ASM_PATH: "{{ prefix }}/lib/llvm/bin/clang"
