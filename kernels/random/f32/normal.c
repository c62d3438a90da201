#define PRECISION 32
#include "random/normal.h"

float random_exponential_f32(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word) {
    return random_exponential(seed, draw, block, word);
}

float random_normal_f32(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word) {
    return random_normal(seed, draw, block, word);
}
