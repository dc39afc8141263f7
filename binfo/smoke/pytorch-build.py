"""Checks that PyTorch has the named version, OpenMP, and code for just the named GPUs."""

import os
import sys

import torch

version, *gpus = sys.argv[1:]
assert torch.__version__ == version, torch.__version__
assert torch.version.hip
# torch.cuda.get_arch_list() is empty on a machine without a GPU.
flags = torch._C._cuda_getArchFlags()
assert sorted(flags.split()) == sorted(gpus), flags
assert torch.backends.openmp.is_available()
assert not torch.cuda.is_available() or os.path.exists("/dev/kfd")
