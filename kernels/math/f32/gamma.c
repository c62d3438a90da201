#define PRECISION 32
#include "math/gamma.h"

float lgamma_f32(float x) { return real_lgamma(x); }
float tgamma_f32(float x) { return real_tgamma(x); }
