#define PRECISION 64
#include "random/normal.h"

double random_exponential_f64(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word) {
    return random_exponential(seed, draw, block, word);
}

double random_normal_f64(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word) {
    return random_normal(seed, draw, block, word);
}
