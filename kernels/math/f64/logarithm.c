#define PRECISION 64
#include "math/logarithm.h"

double log_f64(double x) { return real_log(x); }
double log2_f64(double x) { return real_log2(x); }
double log10_f64(double x) { return real_log10(x); }
double log1p_f64(double x) { return real_log1p(x); }
