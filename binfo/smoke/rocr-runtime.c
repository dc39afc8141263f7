/* With an argument, starts the runtime. Without, prints its answer to a call made before that. */
#include <hsa/hsa.h>
#include <stdio.h>

int main(int argc, char **argv) {
  (void)argv;
  hsa_status_t status = argc > 1 ? hsa_init() : hsa_shut_down();
  const char *text;
  if (hsa_status_string(status, &text) != HSA_STATUS_SUCCESS) return 1;
  puts(text);
  return argc > 1 && status != HSA_STATUS_SUCCESS;
}
