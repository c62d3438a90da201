#define PRECISION 64
#include "math/roots.h"

double cbrt_f64(double x) { return real_cbrt(x); }
double hypot_f64(double x, double y) { return real_hypot(x, y); }
