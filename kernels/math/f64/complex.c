#define PRECISION 64
#include "math/complex.h"

complex_number complex_multiply_f64(complex_number a, complex_number b) { return complex_multiply(a, b); }
complex_number complex_divide_f64(complex_number a, complex_number b) { return complex_divide(a, b); }
complex_number complex_sign_f64(complex_number z) { return complex_sign(z); }
complex_number complex_sqrt_f64(complex_number z) { return complex_sqrt(z); }
