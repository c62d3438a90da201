#define PRECISION 32
#include "math/roots.h"

float cbrt_f32(float x) { return real_cbrt(x); }
float hypot_f32(float x, float y) { return real_hypot(x, y); }
