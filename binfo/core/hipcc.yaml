description: The HIP compiler driver and hipconfig
license: MIT
source:
  git: https://github.com/ROCm/llvm-project
  rev: "{{ release.tag }}"
  subdir: amd/hipcc
depends: [llvm, device-libs, rocm-cmake]
toolchain: true
exports:
  HIP_PLATFORM: amd   # hipcc may otherwise choose nvcc
  HIP_CLANG_PATH: "{{ prefix }}/lib/llvm/bin"
host: [gcc]
build:
  system: cmake
  options:
    HIPCC_BACKWARD_COMPATIBILITY: OFF   # links under hip/bin, the layout before ROCm 6
  memory_per_job: 500M
estimate: {cpu: 10s, serial: 8s, disk: 5M}
tests:
  - name: hipcc drives the SDK's clang
    run:
      - test "$(hipconfig --platform)" = amd
      - HIPCC_VERBOSE=1 hipcc --offload-arch=gfx1100 --version | grep -F "$ROCM_PATH/lib/llvm/bin/clang"
labels:
  rocm-6.4.3:
    level: checked
    note: >-
      CMakeLists.txt of amd/hipcc at rocm-7.0.2, not at the tag.
  rocm-7.2.3:
    level: checked
    note: >-
      CMakeLists.txt of amd/hipcc at rocm-7.0.2, not at the tag.
  rocm-6.4-debian:
    level: built
    note: >-
      Built from the sources of ROCm 7.0.2. Its smoke tests passed.
releases:
  rocm-6.4-debian:
    source:
      debian: {source: rocm-llvm, version: 7.0.2+dfsg-3, file: rocm-llvm_7.0.2+dfsg.orig.tar.xz}
      sha256: c0abd0b9d526c6f486a0065edf0e2ab749519f4ad3c8dccfcaea3a545651e5f9
