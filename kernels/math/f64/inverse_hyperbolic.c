#define PRECISION 64
#include "math/inverse_hyperbolic.h"

double asinh_f64(double x) { return real_asinh(x); }
double acosh_f64(double x) { return real_acosh(x); }
double atanh_f64(double x) { return real_atanh(x); }
