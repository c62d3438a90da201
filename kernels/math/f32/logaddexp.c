#define PRECISION 32
#include "math/logaddexp.h"

float logaddexp_f32(float x, float y) { return real_logaddexp(x, y); }
