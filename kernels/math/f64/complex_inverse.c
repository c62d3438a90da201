#define PRECISION 64
#include "math/complex_inverse.h"

complex_number complex_asin_f64(complex_number z) { return complex_asin(z); }
complex_number complex_acos_f64(complex_number z) { return complex_acos(z); }
complex_number complex_atan_f64(complex_number z) { return complex_atan(z); }
complex_number complex_asinh_f64(complex_number z) { return complex_asinh(z); }
complex_number complex_acosh_f64(complex_number z) { return complex_acosh(z); }
complex_number complex_atanh_f64(complex_number z) { return complex_atanh(z); }
