#define PRECISION 32
#include "math/inverse_hyperbolic.h"

float asinh_f32(float x) { return real_asinh(x); }
float acosh_f32(float x) { return real_acosh(x); }
float atanh_f32(float x) { return real_atanh(x); }
