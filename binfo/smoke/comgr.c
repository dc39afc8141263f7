/* Prints the ISAs that comgr can compile for. */
#include <amd_comgr/amd_comgr.h>
#include <stdio.h>

int main(void) {
  size_t count;
  if (amd_comgr_get_isa_count(&count) != AMD_COMGR_STATUS_SUCCESS) return 1;
  for (size_t i = 0; i < count; i++) {
    const char *name;
    if (amd_comgr_get_isa_name(i, &name) != AMD_COMGR_STATUS_SUCCESS) return 1;
    puts(name);
  }
  return 0;
}
