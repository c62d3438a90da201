#define PRECISION 64
#include "math/trigonometric.h"

double sin_f64(double x) { return real_sin(x); }
double cos_f64(double x) { return real_cos(x); }
double tan_f64(double x) { return real_tan(x); }
