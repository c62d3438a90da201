#define PRECISION 64
#include "math/gamma.h"

double lgamma_f64(double x) { return real_lgamma(x); }
double tgamma_f64(double x) { return real_tgamma(x); }
