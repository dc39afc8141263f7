// Clang includes the first header by itself, but only after a precompiled one.
#ifndef __CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__
#include <__clang_hip_runtime_wrapper.h>
#endif
#include <hip/hip_runtime.h>
#include <ATen/ATen.h>
#include <ATen/NativeFunctions.h>
#include <ATen/AccumulateType.h>
#include <ATen/Dispatch.h>
#include <ATen/TensorIterator.h>
#include <ATen/hip/HIPContext.h>
#include <ATen/native/hip/Loops.cuh>
