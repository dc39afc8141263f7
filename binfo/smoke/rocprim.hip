#include <rocprim/block/block_reduce.hpp>

#include "check.h"

__global__ void sum_of_indices(int *total) {
  int sum;
  rocprim::block_reduce<int, 128>().reduce(int(threadIdx.x), sum);
  if (threadIdx.x == 0) *total = sum;
}

int main() {
  int *total;
  OK(hipHostMalloc(&total, sizeof(int)));
  sum_of_indices<<<1, 128>>>(total);
  OK(hipDeviceSynchronize());
  EXPECT(*total == 127 * 128 / 2);
}
