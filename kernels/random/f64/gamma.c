#define PRECISION 64
#include "random/gamma.h"

double random_gamma_f64(uint64_t seed, uint64_t draw, uint64_t element, double shape) {
    return random_gamma(seed, draw, element, shape);
}
