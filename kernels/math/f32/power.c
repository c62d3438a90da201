#define PRECISION 32
#include "math/power.h"

float pow_f32(float x, float y) { return real_pow(x, y); }
