#define PRECISION 32
#include "math/logarithm.h"

float log_f32(float x) { return real_log(x); }
float log2_f32(float x) { return real_log2(x); }
float log10_f32(float x) { return real_log10(x); }
float log1p_f32(float x) { return real_log1p(x); }
