#define PRECISION 32
#include "math/erf.h"

float erf_f32(float x) { return real_erf(x); }
float erfc_f32(float x) { return real_erfc(x); }
