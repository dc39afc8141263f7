// Prints rocBLAS's version and makes a call that it must refuse. With an argument, also multiplies on the GPU.
#include <hip/hip_runtime_api.h>
#include <rocblas/rocblas.h>

#include "check.h"

int main(int argc, char **) {
  char version[256];
  OK(rocblas_get_version_string(version, sizeof(version)));
  puts(version);
  const float one = 1, zero = 0;
  EXPECT(rocblas_sscal(nullptr, 1, &one, nullptr, 1) == rocblas_status_invalid_handle);
  if (argc == 1) return 0;

  float *a;
  OK(hipHostMalloc(&a, 8 * sizeof(float)));
  float *square = a + 4;
  for (int i = 0; i < 4; i++) a[i] = i + 1;
  rocblas_handle handle;
  OK(rocblas_create_handle(&handle));
  OK(rocblas_sgemm(handle, rocblas_operation_none, rocblas_operation_none, 2, 2, 2, &one, a, 2, a, 2, &zero, square, 2));
  OK(hipDeviceSynchronize());
  EXPECT(square[0] == 7 && square[1] == 10 && square[2] == 15 && square[3] == 22);
  OK(rocblas_destroy_handle(handle));
}
