// Asks for the version, which comes from rocFFT. With an argument, also transforms an impulse.
#include <hip/hip_runtime_api.h>
#include <hipfft/hipfft.h>
#include <math.h>

#include "check.h"

int main(int argc, char **) {
  int version = 0;
  OK(hipfftGetVersion(&version));
  EXPECT(version >= 10000);
  if (argc == 1) return 0;

  hipfftComplex *signal;
  OK(hipHostMalloc(&signal, 8 * sizeof(*signal)));
  for (int i = 0; i < 8; i++) signal[i] = {i == 0 ? 1.0f : 0.0f, 0.0f};
  hipfftHandle plan;
  OK(hipfftPlan1d(&plan, 8, HIPFFT_C2C, 1));
  OK(hipfftExecC2C(plan, signal, signal, HIPFFT_FORWARD));
  OK(hipDeviceSynchronize());
  for (int i = 0; i < 8; i++) EXPECT(hypotf(signal[i].x - 1, signal[i].y) < 1e-5f);
}
