#define PRECISION 32
#include "math/complex_exponential.h"

complex_number complex_exp_f32(complex_number z) { return complex_exp(z); }
complex_number complex_exp2_f32(complex_number z) { return complex_exp2(z); }
complex_number complex_expm1_f32(complex_number z) { return complex_expm1(z); }
