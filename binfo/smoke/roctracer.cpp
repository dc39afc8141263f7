// Nests two marker ranges. With an argument, also traces a HIP call.
#include <hip/hip_runtime_api.h>
#include <roctracer/roctracer_hip.h>
#include <roctracer/roctx.h>
#include <string.h>

#include "check.h"

static void count(uint32_t, uint32_t, const void *, void *calls) { ++*static_cast<int *>(calls); }

int main(int argc, char **) {
  EXPECT(roctxRangePushA("outer") == 0 && roctxRangePushA("inner") == 1 && roctxRangePop() == 1);
  EXPECT(strcmp(roctracer_op_string(ACTIVITY_DOMAIN_HIP_API, HIP_API_ID_hipMalloc, 0), "hipMalloc") == 0);
  if (argc == 1) return 0;

  int calls = 0;
  void *memory;
  OK(hipInit(0));
  OK(roctracer_enable_op_callback(ACTIVITY_DOMAIN_HIP_API, HIP_API_ID_hipMalloc, count, &calls));
  OK(hipMalloc(&memory, 4));
  EXPECT(calls == 2);  // on entry and on exit
}
