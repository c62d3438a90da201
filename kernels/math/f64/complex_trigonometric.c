#define PRECISION 64
#include "math/complex_trigonometric.h"

complex_number complex_sin_f64(complex_number z) { return complex_sin(z); }
complex_number complex_cos_f64(complex_number z) { return complex_cos(z); }
complex_number complex_tan_f64(complex_number z) { return complex_tan(z); }
complex_number complex_sinh_f64(complex_number z) { return complex_sinh(z); }
complex_number complex_cosh_f64(complex_number z) { return complex_cosh(z); }
complex_number complex_tanh_f64(complex_number z) { return complex_tanh(z); }
