#define PRECISION 64
#include "math/erf.h"

double erf_f64(double x) { return real_erf(x); }
double erfc_f64(double x) { return real_erfc(x); }
