#include <hip/hip_runtime.h>

#include "check.h"

__global__ void saxpy(float a, const float *x, float *y) { y[threadIdx.x] += a * x[threadIdx.x]; }

int main() {
  constexpr int n = 64;
  float *x, *y;
  OK(hipHostMalloc(&x, n * sizeof(float)));
  OK(hipHostMalloc(&y, n * sizeof(float)));
  for (int i = 0; i < n; i++) x[i] = i, y[i] = 1;
  saxpy<<<1, n>>>(2, x, y);
  OK(hipGetLastError());
  OK(hipDeviceSynchronize());
  for (int i = 0; i < n; i++) EXPECT(y[i] == 2 * i + 1);
}
