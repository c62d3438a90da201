#define PRECISION 32
#include "math/erfinv.h"

float erfinv_f32(float x) { return real_erfinv(x); }
