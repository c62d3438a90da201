#define PRECISION 32
#include "math/complex_power.h"

complex_number complex_pow_f32(complex_number a, complex_number b) { return complex_pow(a, b); }
