// hipblaslt [GPU...]: keeps a setting in a layout. Then multiplies on the first device that is one of those GPUs.
#include <hip/hip_runtime_api.h>
#include <hipblaslt/hipblaslt.h>
#include <string>

#include "check.h"

static bool choose_device(int count, char **gpus) {
  int devices;
  OK(hipGetDeviceCount(&devices));
  for (int device = 0; device < devices; device++) {
    hipDeviceProp_t properties;
    OK(hipGetDeviceProperties(&properties, device));
    std::string name = properties.gcnArchName;
    for (int i = 0; i < count; i++) {
      if (name.substr(0, name.find(':')) != gpus[i]) continue;
      OK(hipSetDevice(device));
      return true;
    }
  }
  return false;
}

int main(int argc, char **argv) {
  const int n = 16;
  hipblasLtMatrixLayout_t layout;
  OK(hipblasLtMatrixLayoutCreate(&layout, HIP_R_16F, n, n, n));
  int32_t batches = 0;
  size_t written;
  OK(hipblasLtMatrixLayoutGetAttribute(layout, HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batches, sizeof(batches), &written));
  EXPECT(batches == 1);
  if (argc == 1) return 0;

  if (!choose_device(argc - 1, argv + 1)) {
    puts("nothing was multiplied: the library was built for a stand-in, or for a GPU that is absent");
    return 0;
  }
  const uint16_t half_one = 0x3c00, half_sixteen = 0x4c00;
  uint16_t *ones;
  OK(hipHostMalloc(&ones, 2 * n * n * sizeof(*ones)));
  uint16_t *product = ones + n * n;
  for (int i = 0; i < n * n; i++) ones[i] = half_one, product[i] = 0;
  hipblasLtHandle_t handle;
  hipblasLtMatmulDesc_t operation;
  hipblasLtMatmulPreference_t preference;
  hipblasLtMatmulHeuristicResult_t best;
  int found = 0;
  OK(hipblasLtCreate(&handle));
  OK(hipblasLtMatmulDescCreate(&operation, HIPBLAS_COMPUTE_32F, HIP_R_32F));
  OK(hipblasLtMatmulPreferenceCreate(&preference));
  OK(hipblasLtMatmulAlgoGetHeuristic(handle, operation, layout, layout, layout, layout, preference, 1, &best, &found));
  EXPECT(found == 1);
  const float one = 1, zero = 0;
  OK(hipblasLtMatmul(handle, operation, &one, ones, layout, ones, layout, &zero, product, layout, product, layout,
                     &best.algo, nullptr, 0, nullptr));
  OK(hipDeviceSynchronize());
  for (int i = 0; i < n * n; i++) EXPECT(product[i] == half_sixteen);
}
