description: The HIP compiler driver and hipconfig
license: MIT
source: {repository: rocm-llvm, subdir: amd/hipcc}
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
