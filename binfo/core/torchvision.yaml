inherit: [torchvision]
source:
  archive: https://github.com/pytorch/vision/archive/refs/tags/v0.24.1.tar.gz
  sha256: 071da2078600bfec4886efab77358c9329abfedcf1488b05879b556cb9b84ba7
gpus:
  kernels: [lib/python*/site-packages/torchvision/_C.so]
build:
  env:
    BUILD_VERSION: "0.24.1+rocm{{ release.version }}"
    PYTORCH_VERSION: "2.9.1+rocm{{ release.version }}"   # the wheel requires exactly this torch
    PYTORCH_ROCM_ARCH: "{{ gpus | join(';') }}"
    FORCE_CUDA: 1   # on a machine without a GPU, the GPU operators are otherwise left out
estimate: {cpu: 12m, cpu_per_gpu: 2m, serial: 1m, disk: 300M}
tests:
  append:
    - name: a compiled operator runs on the GPU
      needs_gpu: true
      run:
        - python "$STACK_DIR/binfo/smoke/torchvision-ops.py" cuda
