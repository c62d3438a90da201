#define PRECISION 32
#include "math/complex_trigonometric.h"

complex_number complex_sin_f32(complex_number z) { return complex_sin(z); }
complex_number complex_cos_f32(complex_number z) { return complex_cos(z); }
complex_number complex_tan_f32(complex_number z) { return complex_tan(z); }
complex_number complex_sinh_f32(complex_number z) { return complex_sinh(z); }
complex_number complex_cosh_f32(complex_number z) { return complex_cosh(z); }
complex_number complex_tanh_f32(complex_number z) { return complex_tanh(z); }
