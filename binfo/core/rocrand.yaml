description: Random number generators for HIP
license: MIT
source:
  git: https://github.com/ROCm/rocRAND
  rev: "{{ release.tag }}"
depends: [clr, rocm-cmake]
gpus:
  kernels: [lib/librocrand.so.*]
build:
  system: cmake
  options:
    CMAKE_CXX_COMPILER: "{{ sysroot }}/lib/llvm/bin/clang++"
    GPU_TARGETS: "{{ gpus | join(';') }}"
    BUILD_TEST: OFF
    BUILD_BENCHMARK: OFF
    CMAKE_INSTALL_RPATH_USE_LINK_PATH: OFF   # rocRAND turns it on, which leaves a run path into the sysroot
  targets: [rocrand]   # the rest are table generators, which are not installed
  memory_per_job: 1G
estimate: {cpu: 2m, cpu_per_gpu: 5m, serial: 6m, disk: 120M}
tests:
  - name: the library loads and holds its Sobol table
    run:
      - c++ -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/rocrand.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lrocrand -lamdhip64 -o smoke
      - ./smoke
  - name: the library holds code for the chosen GPUs
    run:
      - bash "$STACK_DIR/binfo/smoke/holds-code.sh" "$ROCM_PATH/lib/librocrand.so" {{ gpus | join(' ') }}
  - name: the GPU draws the same numbers as the host
    needs_gpu: true
    run:
      - c++ -D__HIP_PLATFORM_AMD__ "$STACK_DIR/binfo/smoke/rocrand.cpp" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lrocrand -lamdhip64 -o smoke
      - ./smoke gpu
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      CMake files of the archive of the tag rocm-6.4.3, which rocm-6.4-debian builds.
  rocm-7.2.3:
    level: checked
    note: >-
      CMakeLists.txt at rocm-libraries 01099d4, not at the tag.
  rocm-6.4-debian:
    level: built
    note: >-
      Built for gfx1030 and gfx1100. Its smoke tests passed, except the one that needs a GPU, which was
      not run.
releases:
  rocm-7.2.3:
    source: {git: "https://github.com/ROCm/rocm-libraries", subdir: projects/rocrand, submodules: false}
  rocm-6.4-debian:
    source:
      debian: {source: rocrand, version: 6.4.3-1, file: rocrand_6.4.3.orig.tar.gz}
      archive: https://github.com/ROCm/rocRAND/archive/refs/tags/rocm-6.4.3.tar.gz
      sha256: 6d174b679c1829e1740d8cb2a59bb43b7a34bd42e9234026860762ead90cccf9
    gpus:   # LLVM 19 lacks gfx950 and gfx1153
      supported: ["gfx90?", gfx942, "gfx10*", "gfx110?", gfx1150, gfx1151, gfx1152, "gfx120?"]
  rocm-6.4-trixie:
    prebuilt:
      - debian: {binary: librocrand1, version: 6.4.3-1}
        sha256: 94cd9fe750e99453154384affbe25f97021d0891a459fe665e5c36e9875384e8
      - debian: {binary: librocrand-dev, version: 6.4.3-1}
        sha256: 73ca24c9c9bdcf2bbf16b07cf3bacbab185ee46ebe862d80369fe5de864e5489
