/* Exponential and normal numbers. Their arguments are in known ranges, so they need no rare paths. */
#ifndef KILN_RANDOM_NORMAL_H
#define KILN_RANDOM_NORMAL_H

#include "math/logarithm.h"
#include "math/trigonometric.h"
#include "random/uniform.h"

static inline real exponential_from(real_bits bits) {
    return fabs(natural_log(split_normal(positive_uniform_from(bits))));
}

/* One of the pair that Box and Muller's method gives. The angle is drawn within pi/4 of zero, where it needs
 * no reduction; its word's two lowest bits then swap and negate the pair, which covers the circle. */
static inline real normal_from(real_bits radius_bits, real_bits angle_bits, uint32_t which) {
    real radius = sqrt(2 * exponential_from(radius_bits));
    real angle = (real)(signed_real_bits)((angle_bits & ~(real_bits)3) | 2) * (PI_HIGH / 2 * WORD_UNIT);
    real sine = small_sin(angle), cosine = small_cos(angle);
    bool swapped = angle_bits & 2;
    real first = swapped ? sine : cosine, second = swapped ? cosine : sine;
    return from_bits(to_bits(radius) ^ angle_bits << (PRECISION - 1)) * (which ? second : first);
}

static inline real random_exponential(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word) {
    return exponential_from(block_word(philox(seed, draw, block), word));
}

static inline real random_normal(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word) {
    philox_block bits = philox(seed, draw, block);
    return normal_from(block_word(bits, word & ~1u), block_word(bits, word | 1), word & 1);
}

#endif
