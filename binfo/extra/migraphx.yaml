description: AMD's graph compiler, through which ONNX Runtime reaches GPUs in ROCm 7
license: MIT
inherit: [hip-library]
only: [rocm-7.2.3]
source:
  git: https://github.com/ROCm/AMDMIGraphX
  rev: "{{ release.tag }}"
# Linking fails with MIGRAPHX_ENABLE_MLIR=OFF, so rocmlir is not optional.
depends: {append: [half, msgpack, rocblas, hipblas, hipblaslt, miopen, rocmlir]}
gpus:
  kernels: ["*/libmigraphx_device.so.*"]
host: [gcc, nlohmann-json, protobuf, protoc, sqlite]
build:
  options:
    CMAKE_C_COMPILER: "{{ sysroot }}/lib/llvm/bin/clang"
    GPU_TARGETS: "{{ gpus | join(';') }}"
    BUILD_TESTING: OFF
    MIGRAPHX_ENABLE_GPU: ON
    MIGRAPHX_ENABLE_PYTHON: OFF
    MIGRAPHX_USE_COMPOSABLEKERNEL: OFF   # it needs a different branch of composable_kernel than MIOpen
  memory_per_job: 3G
estimate: {cpu: 4h, cpu_per_gpu: 20m, serial: 8m, disk: 4G}
tests:
  - name: the driver lists its operators
    run:
      - migraphx-driver op --list | grep -x convolution
  - name: a built-in model gives the same result on the GPU as on the CPU
    needs_gpu: true
    run:
      - migraphx-driver verify --test | grep 'verification passed'
