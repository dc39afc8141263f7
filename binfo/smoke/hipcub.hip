#include <hip/hip_runtime.h>

#include <hipcub/block/block_scan.hpp>

#include "check.h"

__global__ void count_up(int *out) { hipcub::BlockScan<int, 128>().InclusiveSum(1, out[threadIdx.x]); }

int main() {
  int *out;
  OK(hipHostMalloc(&out, 128 * sizeof(int)));
  count_up<<<1, 128>>>(out);
  OK(hipDeviceSynchronize());
  for (int i = 0; i < 128; i++) EXPECT(out[i] == i + 1);
}
