#include <circle.h>
#include <square.h>
#include <stdio.h>

#ifdef WITH_TURBO
#include <turbo.h>
#else
#define turbo_state() "off"
#endif

int main(void) {
    printf("a circle of radius 100 cm: %.2f m2\n", circle_area(100));
    printf("a square of side 300 cm: %.2f m2\n", square_area(300));
    printf("chosen GPUs: %s; turbo is %s\n", GPUS, turbo_state());
    return 0;
}
