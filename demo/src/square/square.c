#include "square.h"

#include <units.h>

double square_area(double side_cm) {
    return to_metres(side_cm) + to_metres(side_cm);
}
