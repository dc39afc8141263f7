description: The bitcode libraries that clang links into GPU code
license: NCSA
source:
  git: https://github.com/ROCm/llvm-project
  rev: "{{ release.tag }}"
  subdir: amd/device-libs
depends: [llvm, rocm-cmake]
toolchain: true
exports:
  # Clang reads the first and hipcc the second. Without them, both may pick up a ROCm on the host.
  HIP_DEVICE_LIB_PATH: "{{ prefix }}/amdgcn/bitcode"
  DEVICE_LIB_PATH: "{{ prefix }}/amdgcn/bitcode"
host: [gcc, zlib, zstd]
build:
  system: cmake
  memory_per_job: 500M
estimate: {cpu: 150s, serial: 5s, disk: 40M}
tests:
  - name: an OpenCL kernel links against the maths library
    run:
      - echo 'kernel void wave(global float *x) { *x = sin(*x); }' > wave.cl
      - '"$ROCM_PATH/lib/llvm/bin/clang" --target=amdgcn-amd-amdhsa -mcpu=gfx1100 -O2 -Wl,--no-undefined wave.cl -o wave.hsaco'
      - '"$ROCM_PATH/lib/llvm/bin/llvm-objdump" -d wave.hsaco | grep v_fma'
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      CMake files of amd/device-libs at rocm-7.0.2, not at the tag.
  rocm-7.2.3:
    level: checked
    note: >-
      CMake files of amd/device-libs at rocm-7.0.2 and llvm-project 0b2e885, not at the tag.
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
