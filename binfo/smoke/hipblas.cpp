// Makes a call that rocBLAS must refuse. With an argument, also takes a dot product on the GPU.
#include <hip/hip_runtime_api.h>
#include <hipblas/hipblas.h>

#include "check.h"

int main(int argc, char **) {
  float result = 0;
  EXPECT(hipblasSdot(nullptr, 3, nullptr, 1, nullptr, 1, &result) == HIPBLAS_STATUS_NOT_INITIALIZED);
  if (argc == 1) return 0;

  float *x;
  OK(hipHostMalloc(&x, 3 * sizeof(float)));
  x[0] = 1, x[1] = 2, x[2] = 3;
  hipblasHandle_t handle;
  OK(hipblasCreate(&handle));
  OK(hipblasSdot(handle, 3, x, 1, x, 1, &result));
  EXPECT(result == 14);
}
