description: Image operators, models and data sets for PyTorch
license: BSD-3-Clause
source:
  archive: https://github.com/pytorch/vision/archive/refs/tags/v0.24.1.tar.gz
  sha256: 071da2078600bfec4886efab77358c9329abfedcf1488b05879b556cb9b84ba7
depends: [pytorch]
gpus:
  kernels: [lib/python*/site-packages/torchvision/_C.so]
host: [gcc, python-headers, libjpeg, libpng, libwebp]
python:
  build: [setuptools==75.8.2, wheel==0.45.1]   # setup.py imports pkg_resources
  run: [pillow==11.3.0]
build:
  system: python
  env:
    BUILD_VERSION: "0.24.1+rocm{{ release.version }}"
    PYTORCH_VERSION: "2.9.1+rocm{{ release.version }}"   # the wheel requires exactly this torch
    PYTORCH_ROCM_ARCH: "{{ gpus | join(';') }}"
    FORCE_CUDA: 1   # on a machine without a GPU, the GPU operators are otherwise left out
    TORCHVISION_USE_NVJPEG: 0
    TORCHVISION_USE_FFMPEG: 0
    TORCHVISION_USE_VIDEO_CODEC: 0
  memory_per_job: 2G
estimate: {cpu: 12m, cpu_per_gpu: 2m, serial: 1m, disk: 300M}
tests:
  - name: the image codecs and a compiled operator work
    run:
      - python "$STACK_DIR/binfo/smoke/torchvision-ops.py" cpu
  - name: a compiled operator runs on the GPU
    needs_gpu: true
    run:
      - python "$STACK_DIR/binfo/smoke/torchvision-ops.py" cuda
releases:
  rocm-6.4-debian:
    note: Like the PyTorch of this release, it has no GPU code and is compiled without optimisation.
    source:
      debian: {source: pytorch-vision, version: 0.21.0-3, file: pytorch-vision_0.21.0.orig.tar.gz}
      archive: https://github.com/pytorch/vision/archive/refs/tags/v0.21.0.tar.gz
      sha256: 0a4a967bbb7f9810f792cd0289a07fb98c8fb5d1303fae8b63e3a6b05d720058
    gpus: null
    build:
      env:
        BUILD_VERSION: 0.21.0+cpu
        PYTORCH_VERSION: 2.6.0+cpu
        PYTORCH_ROCM_ARCH: null
        FORCE_CUDA: null
        CFLAGS: -O0
        CXXFLAGS: -O0
    estimate: {cpu: 7.5m, cpu_per_gpu: null, serial: 30s, disk: 500M}
    tests:
      - name: the image codecs and a compiled operator work
        run:
          - python "$STACK_DIR/binfo/smoke/torchvision-ops.py" cpu
  rocm-6.4-trixie:
    note: "{{ 'Compiled with little optimisation.' if release.optimise | lower == 'false' else omit }}"
    gpus:
      kernels: [lib/python*/site-packages/torchvision/_C.so]
    build:
      env:
        BUILD_VERSION: "0.21.0+rocm{{ release.version }}"
        PYTORCH_VERSION: "2.6.0+rocm{{ release.version }}"
        PYTORCH_ROCM_ARCH: "{{ gpus | join(';') }}"
        FORCE_CUDA: 1
        CFLAGS: "{{ '-O0' if release.optimise | lower == 'false' else omit }}"
        CXXFLAGS: "{{ '-O0' if release.optimise | lower == 'false' else omit }}"
        HIPCC_COMPILE_FLAGS_APPEND: "{{ '-O1 -Xarch_host -O0' if release.optimise | lower == 'false' else omit }}"
    estimate: {cpu: 12m, cpu_per_gpu: 2m, serial: 1m, disk: 500M}
    tests:
      - name: the image codecs and a compiled operator work
        run:
          - python "$STACK_DIR/binfo/smoke/torchvision-ops.py" cpu
      - name: a compiled operator runs on the GPU
        needs_gpu: true
        run:
          - python "$STACK_DIR/binfo/smoke/torchvision-ops.py" cuda
labels:
  rocm-6.4.3: {level: checked, note: "setup.py at 0.21.0 and of about 0.24, and PyTorch's cpp_extension.py at 2.9.1."}
  rocm-7.2.3: {level: checked, note: The same source and files as for rocm-6.4.3.}
  rocm-6.4-debian:
    level: built
    note: >-
      torchvision 0.21.0, built for the CPU by GCC 12 at -O0. It has no GPU code. The compiled nms
      operator and the PNG and JPEG codecs ran in the SDK and, from the wheel, in a fresh venv.
