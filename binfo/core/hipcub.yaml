description: CUB's interface on rocPRIM, as headers
license: BSD-3-Clause
source:
  git: https://github.com/ROCm/hipCUB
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
  - name: a block scan compiles for the chosen GPUs
    run:
      - hipcc -std=c++17 --offload-arch={{ gpus | join(' --offload-arch=') }} "$STACK_DIR/binfo/smoke/hipcub.hip" -o smoke
      - bash "$STACK_DIR/binfo/smoke/holds-code.sh" smoke {{ gpus | join(' ') }}
  - name: a block scan gives the right result
    needs_gpu: true
    run:
      - hipcc -std=c++17 --offload-arch={{ gpus | join(' --offload-arch=') }} "$STACK_DIR/binfo/smoke/hipcub.hip" -o smoke
      - ./smoke
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      CMake files of the archive of the tag rocm-6.4.3, which rocm-6.4-debian builds.
  rocm-7.2.3:
    level: checked
    note: >-
      CMakeLists.txt at rocm-libraries 00d744e, not at the tag.
  rocm-6.4-debian:
    level: built
    note: >-
      Installed, and compiled against for gfx1030 and gfx1100. Its smoke tests passed, except the one that
      needs a GPU, which was not run.
releases:
  rocm-7.2.3:
    source: {git: "https://github.com/ROCm/rocm-libraries", subdir: projects/hipcub, submodules: false}
  rocm-6.4-debian:
    source:
      debian: {source: hipcub, version: 6.4.3-2, file: hipcub_6.4.3.orig.tar.gz}
      archive: https://github.com/ROCm/hipCUB/archive/refs/tags/rocm-6.4.3.tar.gz
      sha256: 1246f2d23665e4c4ec58a923d96b35cbfa4079adeda8bac47ba8fad3f85437bf
