#define PRECISION 32
#include "random/uniform.h"

float random_uniform_f32(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word) {
    return random_uniform(seed, draw, block, word);
}
