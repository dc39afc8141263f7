description: The library that compiles and inspects GPU code at run time
license: Apache-2.0 WITH LLVM-exception
source:
  git: https://github.com/ROCm/llvm-project
  rev: "{{ release.tag }}"
  subdir: amd/comgr
depends: [llvm, device-libs, rocm-cmake]
host: [gcc, zlib, zstd]
build:
  system: cmake
  options:
    BUILD_TESTING: OFF
    COMGR_DISABLE_SPIRV: ON   # would need the SPIR-V translator in LLVM
  memory_per_job: 1500M
estimate: {cpu: 3m, serial: 15s, disk: 150M}
tests:
  - name: the library loads and knows gfx1100
    run:
      - cc "$STACK_DIR/binfo/smoke/comgr.c" -I"$ROCM_PATH/include" -L"$ROCM_PATH/lib" -lamd_comgr -o isas
      - ./isas | grep -x amdgcn-amd-amdhsa--gfx1100
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      CMake files of amd/comgr at rocm-7.0.2, and Gentoo's recipe for 6.4.3, which sets the same options.
  rocm-7.2.3:
    level: checked
    note: >-
      CMake files of amd/comgr at rocm-7.0.2 and llvm-project 002d786, not at the tag.
  rocm-6.4-debian:
    level: built
    note: >-
      Built with LLVM 19.1.7 (Debian's binary one, and this release's own), from the sources of ROCm
      7.0.2. Its smoke tests passed.
releases:
  rocm-6.4-debian:
    source:
      debian: {source: rocm-llvm, version: 7.0.2+dfsg-3, file: rocm-llvm_7.0.2+dfsg.orig.tar.xz}
      sha256: c0abd0b9d526c6f486a0065edf0e2ab749519f4ad3c8dccfcaea3a545651e5f9
