description: The bitcode libraries that clang links into GPU code
license: NCSA
source: {repository: rocm-llvm, subdir: amd/device-libs}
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
