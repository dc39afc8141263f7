description: Thrust's parallel algorithms for HIP, as headers
license: Apache-2.0
source:
  git: https://github.com/ROCm/rocThrust
  rev: "{{ release.tag }}"
depends: [clr, rocm-cmake, rocprim]
build:
  system: cmake
  options:
    CMAKE_CXX_COMPILER: "{{ sysroot }}/lib/llvm/bin/clang++"
    # Only headers are installed, the same for all GPUs. Naming one saves probing the compiler for each.
    GPU_TARGETS: gfx1100
    BUILD_TEST: OFF
  memory_per_job: 300M
estimate: {cpu: 10s, serial: 10s, disk: 30M}
tests:
  - name: a reduction compiles for the chosen GPUs
    run:
      - hipcc -std=c++17 --offload-arch={{ gpus | join(' --offload-arch=') }} "$STACK_DIR/binfo/smoke/rocthrust.hip" -o smoke
      - bash "$STACK_DIR/binfo/smoke/holds-code.sh" smoke {{ gpus | join(' ') }}
  - name: a reduction gives the right result
    needs_gpu: true
    run:
      - hipcc -std=c++17 --offload-arch={{ gpus | join(' --offload-arch=') }} "$STACK_DIR/binfo/smoke/rocthrust.hip" -o smoke
      - ./smoke
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      CMake files of 6.4.4, which rocm-6.4-debian builds.
  rocm-7.2.3:
    level: checked
    note: >-
      cmake/Dependencies.cmake at rocm-libraries 014eb88, not at the tag, and CMakeLists.txt of 6.4.4.
  rocm-6.4-debian:
    level: built
    note: >-
      Installed, and compiled against for gfx1030 and gfx1100. Its smoke tests passed, except the one that
      needs a GPU, which was not run.
releases:
  rocm-7.2.3:
    source: {git: "https://github.com/ROCm/rocm-libraries", subdir: projects/rocthrust, submodules: false}
  rocm-6.4-debian:
    source:
      debian: {source: rocthrust, version: 6.4.4-1, file: rocthrust_6.4.4.orig.tar.gz}
      sha256: 38c5dcb42878acff734bae37e7e05e4f02ade8b0e5aaedcb1b257d57b2bbda66
