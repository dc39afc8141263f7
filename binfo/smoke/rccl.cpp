// Compares the library's version with the header's. With an argument, also reduces over one GPU.
#include <hip/hip_runtime_api.h>
#include <rccl/rccl.h>

#include "check.h"

int main(int argc, char **) {
  int version;
  OK(ncclGetVersion(&version));
  EXPECT(version == NCCL_VERSION_CODE);
  if (argc == 1) return 0;

  ncclComm_t ranks;
  OK(ncclCommInitAll(&ranks, 1, nullptr));
  int *values, in = 7, out = 0;
  OK(hipMalloc(&values, 2 * sizeof(int)));
  OK(hipMemcpy(values, &in, sizeof(int), hipMemcpyHostToDevice));
  OK(ncclAllReduce(values, values + 1, 1, ncclInt, ncclSum, ranks, nullptr));
  OK(hipMemcpy(&out, values + 1, sizeof(int), hipMemcpyDeviceToHost));
  EXPECT(out == in);
  OK(ncclCommDestroy(ranks));
}
