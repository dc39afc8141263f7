"""Builds twice.so, a HIP extension, in the current folder, and runs it on the named device."""

import os
import sys

import torch
from torch.utils.cpp_extension import load_inline

# const_data_ptr links only if hipcc mangles its name as PyTorch's compiler did.
SOURCE = """
#include <ATen/ATen.h>

__global__ void kernel(const float *in, float *out) { out[threadIdx.x] = in[threadIdx.x] * 2; }

at::Tensor twice(at::Tensor values) {
  auto result = at::empty_like(values);
  const float *in = values.const_data_ptr<float>();
  float *out = result.mutable_data_ptr<float>();
  if (values.is_cuda())
    kernel<<<1, values.numel()>>>(in, out);
  else
    for (int i = 0; i < values.numel(); ++i) out[i] = in[i] * 2;
  return result;
}
"""

module = load_inline(
    "twice",
    cpp_sources="at::Tensor twice(at::Tensor values);",
    cuda_sources=SOURCE,
    functions=["twice"],
    build_directory=os.getcwd(),
)
assert module.twice(torch.tensor([1.0, 2.0], device=sys.argv[1])).tolist() == [2, 4]
