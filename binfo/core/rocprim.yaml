description: Parallel primitives for HIP, as headers
license: MIT
source:
  git: https://github.com/ROCm/rocPRIM
  rev: "{{ release.tag }}"
depends: [clr, rocm-cmake]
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
  - name: a block reduction compiles for the chosen GPUs
    run:
      - hipcc -std=c++17 --offload-arch={{ gpus | join(' --offload-arch=') }} "$STACK_DIR/binfo/smoke/rocprim.hip" -o smoke
      - bash "$STACK_DIR/binfo/smoke/holds-code.sh" smoke {{ gpus | join(' ') }}
  - name: a block reduction gives the right result
    needs_gpu: true
    run:
      - hipcc -std=c++17 --offload-arch={{ gpus | join(' --offload-arch=') }} "$STACK_DIR/binfo/smoke/rocprim.hip" -o smoke
      - ./smoke
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      CMake files of the archive of the tag rocm-6.4.3, which rocm-6.4-debian builds.
  rocm-7.2.3:
    level: checked
    note: >-
      CMakeLists.txt at rocm-libraries 0936737, not at the tag.
  rocm-6.4-debian:
    level: built
    note: >-
      Installed, and compiled against for gfx1030 and gfx1100. Its smoke tests passed, except the one that
      needs a GPU, which was not run.
releases:
  rocm-7.2.3:
    source: {git: "https://github.com/ROCm/rocm-libraries", subdir: projects/rocprim, submodules: false}
  rocm-6.4-debian:
    source:
      debian: {source: rocprim, version: 6.4.3-2, file: rocprim_6.4.3.orig.tar.gz}
      archive: https://github.com/ROCm/rocPRIM/archive/refs/tags/rocm-6.4.3.tar.gz
      sha256: b66feed30fe53aa8f2f8902604394c72f156b6517f8e5174d5b9d0b3dfcbb3c1
