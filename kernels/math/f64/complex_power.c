#define PRECISION 64
#include "math/complex_power.h"

complex_number complex_pow_f64(complex_number a, complex_number b) { return complex_pow(a, b); }
