#define PRECISION 64
#include "math/logaddexp.h"

double logaddexp_f64(double x, double y) { return real_logaddexp(x, y); }
