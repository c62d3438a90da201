#define PRECISION 32
#include "random/gamma.h"

float random_gamma_f32(uint64_t seed, uint64_t draw, uint64_t element, float shape) {
    return random_gamma(seed, draw, element, shape);
}
