// Asks for the version, which comes from rocRAND. With an argument, also draws numbers on the GPU.
#include <hip/hip_runtime_api.h>
#include <hiprand/hiprand.h>

#include "check.h"

int main(int argc, char **) {
  int version = 0;
  OK(hiprandGetVersion(&version));
  EXPECT(version > 0);
  if (argc == 1) return 0;

  const int count = 10000;
  float *numbers, sum = 0;
  OK(hipHostMalloc(&numbers, count * sizeof(float)));
  hiprandGenerator_t generator;
  OK(hiprandCreateGenerator(&generator, HIPRAND_RNG_PSEUDO_DEFAULT));
  OK(hiprandGenerateUniform(generator, numbers, count));
  OK(hipDeviceSynchronize());
  for (int i = 0; i < count; i++) sum += numbers[i];
  EXPECT(sum > 0.48f * count && sum < 0.52f * count);
}
