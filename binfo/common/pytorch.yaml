# What every recipe of PyTorch shares.
license: BSD-3-Clause
build:
  system: python
  incremental: true   # the compiled part is CMake's and Ninja's, which do track headers
  env:
    PYTORCH_BUILD_NUMBER: 1   # setup.py insists on it; a higher one adds .postN
    USE_CUDA: 0   # otherwise setup.py clones NCCL
    USE_XPU: 0
    USE_NVSHMEM: 0
    USE_MPI: 0   # or the host's would be linked
    USE_NNPACK: 0   # its CMake files download Python modules
    USE_CCACHE: 0   # whether ccache is used is the workspace's choice
    BUILD_TEST: 0
    USE_ROCM_CK_SDPA: 0
    USE_FBGEMM_GENAI: 0   # for gfx942 only, with an LLVM option that later PyTorch drops for ROCm 7.2
  before:
    build:
      # setuptools packs whatever an earlier build left here, deleted modules too.
      - rm -rf "$SRC_DIR"/build/{lib,bdist}.*
