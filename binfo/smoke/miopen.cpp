// Asks for a convolution's output shape. With an argument, also runs a ReLU, which MIOpen must first compile.
#include <hip/hip_runtime_api.h>
#include <miopen/miopen.h>

#include "check.h"

int main(int argc, char **) {
  miopenTensorDescriptor_t image, filter;
  miopenConvolutionDescriptor_t convolution;
  OK(miopenCreateTensorDescriptor(&image));
  OK(miopenCreateTensorDescriptor(&filter));
  OK(miopenCreateConvolutionDescriptor(&convolution));
  OK(miopenSet4dTensorDescriptor(image, miopenFloat, 1, 1, 8, 8));
  OK(miopenSet4dTensorDescriptor(filter, miopenFloat, 4, 1, 3, 3));
  OK(miopenInitConvolutionDescriptor(convolution, miopenConvolution, 0, 0, 1, 1, 1, 1));
  int n, c, h, w;
  OK(miopenGetConvolutionForwardOutputDim(convolution, image, filter, &n, &c, &h, &w));
  EXPECT(n == 1 && c == 4 && h == 6 && w == 6);
  if (argc == 1) return 0;

  float *in;
  OK(hipHostMalloc(&in, 128 * sizeof(float)));
  float *out = in + 64;
  for (int i = 0; i < 64; i++) in[i] = i - 32;
  miopenHandle_t handle;
  miopenActivationDescriptor_t relu;
  OK(miopenCreate(&handle));
  OK(miopenCreateActivationDescriptor(&relu));
  OK(miopenSetActivationDescriptor(relu, miopenActivationRELU, 0, 0, 0));
  const float one = 1, zero = 0;
  OK(miopenActivationForward(handle, relu, &one, image, in, &zero, image, out));
  OK(hipDeviceSynchronize());
  for (int i = 0; i < 64; i++) EXPECT(out[i] == (i > 32 ? i - 32 : 0));
}
