description: Basic linear algebra for HIP
license: MIT AND BSD-3-Clause
source:
  git: https://github.com/ROCm/rocBLAS
  rev: "{{ release.tag }}"
depends: [clr, rocm-cmake, roctracer, tensile, msgpack]
optional: [hipblaslt]
gpus:
  supported: [gfx900, gfx906, gfx908, gfx90a, gfx942, gfx1010, gfx1012, gfx1030, gfx1100, gfx1101, gfx1102, gfx1151, gfx1200, gfx1201]
  kernels: [lib/librocblas.so.*, "lib/rocblas/library/Kernels.so-000-{gpu}*.hsaco"]
host: [git]
python:
  build: [filelock==3.19.1, joblib==1.4.2, msgpack==1.1.0, packaging==25.0, pyyaml==6.0.2]
build:
  system: cmake
  options:
    CMAKE_CXX_COMPILER: "{{ sysroot }}/lib/llvm/bin/clang++"
    GPU_TARGETS: "{{ gpus | join(';') }}"
    ROCM_PATH: "{{ sysroot }}"
    Python3_EXECUTABLE: "{{ python }}"
    BUILD_WITH_HIPBLASLT: "{{ 'ON' if gpus_of('hipblaslt') else 'OFF' }}"
    BUILD_WITH_TENSILE: ON
    BUILD_WITH_PIP: OFF   # it would download Tensile
    Tensile_ROOT: "{{ sysroot }}/share/tensile/Tensile"
    Tensile_DIR: "{{ sysroot }}/share/tensile/Tensile/cmake"
    Tensile_CPU_THREADS: "{{ jobs }}"   # or it starts a worker for each core
  env:
    PATH: "{{ sysroot }}/lib/llvm/bin"   # Tensile calls clang-offload-bundler by name
  memory_per_job: 3G
estimate: {cpu: 30m, cpu_per_gpu: 1.5h, serial: 5m, disk: 10G}
tests:
  - name: the library loads and checks its arguments
    run:
      - c++ -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/rocblas.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lrocblas -lamdhip64 -o smoke
      - ./smoke | grep -E '^[0-9]+\.[0-9]+\.'
  - name: a matrix product gives the right result
    needs_gpu: true
    run:
      - c++ -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/rocblas.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lrocblas -lamdhip64 -o smoke
      - ./smoke gpu
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      CMake files of 6.4.4, TensileConfig.cmake at Tensile 01e776c, and Spack's recipe for 6.4.3. Tensile
      has not been run.
  rocm-7.2.3:
    level: checked
    note: >-
      CMakeLists.txt at rocm-libraries 045cbfa, not at the tag, and Spack's recipe for 7.2.3. Tensile has
      not been run.
  rocm-6.4-debian:
    level: built
    note: >-
      Built for gfx1100 at -O1, without Tensile, hipBLASLt and roctx. Its smoke tests passed, except the
      one that needs a GPU, which was not run.
releases:
  rocm-7.2.3:
    source: {git: "https://github.com/ROCm/rocm-libraries", subdir: projects/rocblas, submodules: false}
    gpus:
      supported: [gfx900, gfx906, gfx908, gfx90a, gfx942, gfx950, gfx1010, gfx1012, gfx1030, "gfx110[0-3]", gfx1150, gfx1151, gfx1200, gfx1201]
    build:
      options:
        ROCTX_PATH: "{{ sysroot }}"
  rocm-6.4-debian:
    source:
      debian: {source: rocblas, version: 6.4.4-4, file: rocblas_6.4.4.orig.tar.gz}
      sha256: bc374b57579fa8458132f73d9a152517af63b9f411a2176b72829f4a1d6021c1
    depends: [clr, rocm-cmake]
    optional: []
    gpus:   # LLVM 19 lacks gfx950 and gfx1153
      supported: ["gfx90?", gfx942, "gfx10*", "gfx110?", gfx1150, gfx1151, gfx1152, "gfx120?"]
      kernels: [lib/librocblas.so.*]
    note: Built without Tensile, which Debian does not serve, so matrix products use rocBLAS's slower source kernels.
    python: null
    build:
      options:
        BUILD_WITH_TENSILE: OFF
        BUILD_WITH_HIPBLASLT: OFF
        BUILD_WITH_ROCTX: OFF
        BUILD_WITH_PIP: null
        Tensile_ROOT: null
        Tensile_DIR: null
        Tensile_CPU_THREADS: null
        CMAKE_CXX_FLAGS_RELEASE: -O1 -DNDEBUG   # the large kernels compile sooner
      env: null
      memory_per_job: 2G
    estimate: {cpu: 8m, cpu_per_gpu: 12m, serial: 2m, disk: 250M}
  rocm-6.4-trixie:
    source: null   # without Tensile, which Debian does not serve, it lacks two functions that MIOpen imports
    build: null
    estimate: {cpu: 1m, cpu_per_gpu: null, serial: 1m, disk: 4G}
    prebuilt:
      - debian: {binary: librocblas4, version: 6.4.4-4}
        sha256: 05613a07d3fba2feaa8b81a86a22bc142dd4fb6630c44c416883a33bf22a1cdb
      - debian: {binary: librocblas-dev, version: 6.4.4-4}
        sha256: b86fdbe87a20759346214cbe961895bd25dea58e2303739de65b71c34eb5b05b
    note: null
    depends: [clr, roctracer]
    gpus:
      supported: [gfx900, gfx906, gfx908, gfx90a, gfx1010, gfx1030, "gfx110[0-2]"]
      kernels: [lib/librocblas.so.*, "lib/rocblas/*/library/Kernels.so-000-{gpu}*.hsaco"]
    host: []
    exports:
      ROCBLAS_TENSILE_LIBPATH: "{{ prefix }}/lib/rocblas/4.4.1/library"
