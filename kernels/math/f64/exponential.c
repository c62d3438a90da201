#define PRECISION 64
#include "math/exponential.h"

double exp_f64(double x) { return real_exp(x); }
double exp2_f64(double x) { return real_exp2(x); }
double expm1_f64(double x) { return real_expm1(x); }
