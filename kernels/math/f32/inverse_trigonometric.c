#define PRECISION 32
#include "math/inverse_trigonometric.h"

float asin_f32(float x) { return real_asin(x); }
float acos_f32(float x) { return real_acos(x); }
float atan_f32(float x) { return real_atan(x); }
float atan2_f32(float y, float x) { return real_atan2(y, x); }
