#define PRECISION 32
#include "math/arithmetic.h"

float fmod_f32(float x, float y) { return real_fmod(x, y); }
float remainder_f32(float x, float y) { return real_remainder(x, y); }
float floor_divide_f32(float x, float y) { return real_floor_divide(x, y); }
float nextafter_f32(float x, float y) { return real_nextafter(x, y); }
