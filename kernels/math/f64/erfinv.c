#define PRECISION 64
#include "math/erfinv.h"

double erfinv_f64(double x) { return real_erfinv(x); }
