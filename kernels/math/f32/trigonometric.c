#define PRECISION 32
#include "math/trigonometric.h"

float sin_f32(float x) { return real_sin(x); }
float cos_f32(float x) { return real_cos(x); }
float tan_f32(float x) { return real_tan(x); }
