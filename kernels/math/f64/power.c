#define PRECISION 64
#include "math/power.h"

double pow_f64(double x, double y) { return real_pow(x, y); }
