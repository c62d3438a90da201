#define PRECISION 32
#include "math/complex.h"

complex_number complex_multiply_f32(complex_number a, complex_number b) { return complex_multiply(a, b); }
complex_number complex_divide_f32(complex_number a, complex_number b) { return complex_divide(a, b); }
complex_number complex_sign_f32(complex_number z) { return complex_sign(z); }
complex_number complex_sqrt_f32(complex_number z) { return complex_sqrt(z); }
