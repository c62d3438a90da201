#define PRECISION 64
#include "random/uniform.h"

double random_uniform_f64(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word) {
    return random_uniform(seed, draw, block, word);
}
