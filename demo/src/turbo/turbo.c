#include "turbo.h"

const char *turbo_state(void) {
    return "on";
}
