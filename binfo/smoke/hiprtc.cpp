// hiprtc GPU: compiles a kernel for that GPU, which need not be present, and prints the code object.
#include <hip/hiprtc.h>

#include <string>

#include "check.h"

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  const char *source = "extern \"C\" __global__ void wave(float *x) { x[threadIdx.x] = sinf(x[threadIdx.x]); }";
  hiprtcProgram program;
  OK(hiprtcCreateProgram(&program, source, "wave.hip", 0, nullptr, nullptr));
  std::string target = std::string("--offload-arch=") + argv[1];
  const char *options[] = {target.c_str()};
  size_t size;
  if (hiprtcCompileProgram(program, 1, options) != HIPRTC_SUCCESS) {
    OK(hiprtcGetProgramLogSize(program, &size));
    std::string log(size, '\0');
    OK(hiprtcGetProgramLog(program, &log[0]));
    fputs(log.c_str(), stderr);
    return 1;
  }
  OK(hiprtcGetCodeSize(program, &size));
  std::string code(size, '\0');
  OK(hiprtcGetCode(program, &code[0]));
  EXPECT(fwrite(code.data(), 1, size, stdout) == size);
}
