// Makes a call that rocSPARSE must refuse. With an argument, also gathers on the GPU.
#include <hip/hip_runtime_api.h>
#include <rocsparse/rocsparse.h>

#include "check.h"

int main(int argc, char **) {
  EXPECT(rocsparse_sgthr(nullptr, 1, nullptr, nullptr, nullptr, rocsparse_index_base_zero) == rocsparse_status_invalid_handle);
  if (argc == 1) return 0;

  float *dense;
  rocsparse_int *index;
  OK(hipHostMalloc(&dense, 6 * sizeof(float)));
  OK(hipHostMalloc(&index, 2 * sizeof(*index)));
  float *picked = dense + 4;
  for (int i = 0; i < 4; i++) dense[i] = 10 * i;
  index[0] = 1, index[1] = 3;
  rocsparse_handle handle;
  OK(rocsparse_create_handle(&handle));
  OK(rocsparse_sgthr(handle, 2, dense, picked, index, rocsparse_index_base_zero));
  OK(hipDeviceSynchronize());
  EXPECT(picked[0] == 10 && picked[1] == 30);
}
