#include "units.h"

double to_metres(double centimetres) {
    return centimetres / 100;
}
