// Reads rocRAND's Sobol table. With an argument, also draws numbers: even its host generators need a GPU.
#include <hip/hip_runtime_api.h>
#include <rocrand/rocrand.h>

#include <cmath>
#include <vector>

#include "check.h"

int main(int argc, char **) {
  const unsigned *directions;
  OK(rocrand_get_direction_vectors32(&directions, ROCRAND_DIRECTION_VECTORS_32_JOEKUO6));
  for (int bit = 0; bit < 32; bit++) EXPECT(directions[bit] == 0x80000000u >> bit);
  if (argc == 1) return 0;

  constexpr size_t n = 1 << 16;
  std::vector<float> numbers(n);
  rocrand_generator generator;
  OK(rocrand_create_generator_host_blocking(&generator, ROCRAND_RNG_PSEUDO_PHILOX4_32_10));
  OK(rocrand_generate_uniform(generator, numbers.data(), n));
  double mean = 0, variance = 0;
  for (float x : numbers) mean += x / n, variance += (x - 0.5) * (x - 0.5) / n;
  EXPECT(std::abs(mean - 0.5) < 0.01);
  EXPECT(std::abs(variance - 1.0 / 12) < 0.01);

  float *drawn;
  OK(hipHostMalloc(&drawn, n * sizeof(float)));
  OK(rocrand_create_generator(&generator, ROCRAND_RNG_PSEUDO_PHILOX4_32_10));
  OK(rocrand_generate_uniform(generator, drawn, n));
  OK(hipDeviceSynchronize());
  for (size_t i = 0; i < n; i++) EXPECT(std::abs(drawn[i] - numbers[i]) < 1e-6);
}
