#define PRECISION 32
#include "math/exponential.h"

float exp_f32(float x) { return real_exp(x); }
float exp2_f32(float x) { return real_exp2(x); }
float expm1_f32(float x) { return real_expm1(x); }
float exp_for_f16(float x) { return half_precision_exp(x); }
