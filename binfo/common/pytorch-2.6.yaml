# Debian's PyTorch 2.6, which is built against the host's libraries.
inherit: [pytorch]
source:
  debian: {source: pytorch, version: 2.6.0+dfsg-7, file: pytorch_2.6.0+dfsg.orig.tar.xz}
  sha256: 099a9601bc40d67656e75735c44abedb0fbe92d08817852ab7472eebb7e6ddff
extra_sources:
  debian:   # for pocketfft and Kineto's headers
    debian: {source: pytorch, version: 2.6.0+dfsg-7, file: pytorch_2.6.0+dfsg-7.debian.tar.xz}
    sha256: 3290d4e5168b6e44191882213f61ad41c134a912fe11a44364c2e74f81f68af0
  cpu: {path: binfo/files/pytorch-cpu}
python:
  build: [packaging==25.0, pybind11==2.13.6, pyyaml==6.0.2, six==1.17.0, wheel==0.45.1]
build:
  env:
    CC: clang-19
    CXX: clang++-19
    BLAS: OpenBLAS
    ONNX_NAMESPACE: onnx
    USE_SYSTEM_LIBS: 1
    USE_DISTRIBUTED: 0
    USE_FBGEMM: 0
    USE_ITT: 0
    USE_KINETO: 0
    USE_MKLDNN: 0
    USE_NUMA: 0
    USE_PYTORCH_QNNPACK: 0
    USE_XNNPACK: 0
    USE_NCCL: 0
    USE_MAGMA: 0
    USE_FLASH_ATTENTION: 0
    USE_MEM_EFF_ATTENTION: 0
  before:
    configure:
      - bash -e "{{ extra.cpu }}/prepare.sh" "{{ extra.debian }}"
  memory_per_job: 2G
