// Makes a call that hipSOLVER must refuse. With an argument, also factors a matrix on the GPU.
#include <hip/hip_runtime_api.h>
#include <hipsolver/hipsolver.h>
#include <math.h>

#include "check.h"

int main(int argc, char **) {
  EXPECT(hipsolverSetStream(nullptr, nullptr) == HIPSOLVER_STATUS_NOT_INITIALIZED);
  if (argc == 1) return 0;

  float *a;
  int *info;
  OK(hipHostMalloc(&a, 4 * sizeof(float)));
  OK(hipHostMalloc(&info, sizeof(int)));
  a[0] = 4, a[1] = a[2] = 2, a[3] = 10;
  hipsolverHandle_t handle;
  OK(hipsolverCreate(&handle));
  OK(hipsolverSpotrf(handle, HIPSOLVER_FILL_MODE_LOWER, 2, a, 2, nullptr, 0, info));
  OK(hipDeviceSynchronize());
  EXPECT(*info == 0 && fabsf(a[0] - 2) + fabsf(a[1] - 1) + fabsf(a[3] - 3) < 1e-5f);
}
