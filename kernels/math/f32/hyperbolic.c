#define PRECISION 32
#include "math/hyperbolic.h"

float sinh_f32(float x) { return real_sinh(x); }
float cosh_f32(float x) { return real_cosh(x); }
float tanh_f32(float x) { return real_tanh(x); }
