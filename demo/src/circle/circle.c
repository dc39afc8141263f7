#include "circle.h"

#include <units.h>

double circle_area(double radius_cm) {
    return 3.14159265 * to_metres(radius_cm) * to_metres(radius_cm);
}
