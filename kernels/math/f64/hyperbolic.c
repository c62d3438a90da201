#define PRECISION 64
#include "math/hyperbolic.h"

double sinh_f64(double x) { return real_sinh(x); }
double cosh_f64(double x) { return real_cosh(x); }
double tanh_f64(double x) { return real_tanh(x); }
