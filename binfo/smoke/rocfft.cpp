// Prints rocFFT's version and has it check a scale factor. With an argument, also transforms on the GPU.
#include <hip/hip_runtime_api.h>
#include <rocfft/rocfft.h>

#include <complex>

#include "check.h"

int main(int argc, char **) {
  char version[256];
  OK(rocfft_get_version_string(version, sizeof(version)));
  puts(version);
  rocfft_plan_description halved;
  OK(rocfft_plan_description_create(&halved));
  EXPECT(rocfft_plan_description_set_scale_factor(halved, INFINITY) == rocfft_status_invalid_arg_value);
  OK(rocfft_plan_description_set_scale_factor(halved, 0.5));
  if (argc == 1) return 0;

  OK(rocfft_setup());
  size_t n = 16;
  std::complex<float> *x;
  OK(hipHostMalloc(&x, n * sizeof(*x)));
  for (size_t i = 0; i < n; i++) x[i] = 2;
  rocfft_plan plan;
  OK(rocfft_plan_create(&plan, rocfft_placement_inplace, rocfft_transform_type_complex_forward,
                        rocfft_precision_single, 1, &n, 1, halved));
  void *buffers[] = {x};
  OK(rocfft_execute(plan, buffers, nullptr, nullptr));
  OK(hipDeviceSynchronize());
  for (size_t i = 0; i < n; i++) EXPECT(std::abs(x[i] - float(i == 0 ? n : 0)) < 1e-4);
  OK(rocfft_plan_destroy(plan));
  OK(rocfft_cleanup());
}
