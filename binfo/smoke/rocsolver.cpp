// Makes a call that rocSOLVER must refuse. With an argument, also factors a matrix on the GPU.
#include <hip/hip_runtime_api.h>
#include <math.h>
#include <rocsolver/rocsolver.h>

#include "check.h"

int main(int argc, char **) {
  EXPECT(rocsolver_spotrf(nullptr, rocblas_fill_lower, 2, nullptr, 2, nullptr) == rocblas_status_invalid_handle);
  if (argc == 1) return 0;

  float *a;
  int *info;
  OK(hipHostMalloc(&a, 4 * sizeof(float)));
  OK(hipHostMalloc(&info, sizeof(int)));
  a[0] = 4, a[1] = a[2] = 2, a[3] = 10;
  rocblas_handle handle;
  OK(rocblas_create_handle(&handle));
  OK(rocsolver_spotrf(handle, rocblas_fill_lower, 2, a, 2, info));
  OK(hipDeviceSynchronize());
  EXPECT(*info == 0 && fabsf(a[0] - 2) + fabsf(a[1] - 1) + fabsf(a[3] - 3) < 1e-5f);
}
