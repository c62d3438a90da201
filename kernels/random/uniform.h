/* Uniform numbers from random bits. */
#ifndef KILN_RANDOM_UNIFORM_H
#define KILN_RANDOM_UNIFORM_H

#include "math/real.h"
#include "random/philox.h"

#define WORDS_PER_BLOCK (128 / PRECISION)
#define block_word BY_PRECISION(block_word_u32, block_word_u64)
/* 2^-PRECISION. */
#define WORD_UNIT BY_PRECISION(0x1p-32f, 0x1p-64)

/* In [0, 1), from as many of the top bits as a real holds. */
static inline real uniform_from(real_bits bits) {
    return (real)(signed_real_bits)(bits >> (PRECISION - 1 - FRACTION_WIDTH)) * (EPSILON / 2);
}

/* In (0, 1]. Near zero every bit counts, which is what gives a logarithm its long tail. */
static inline real positive_uniform_from(real_bits bits) { return fma((real)bits, WORD_UNIT, WORD_UNIT / 2); }

static inline real random_uniform(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word) {
    return uniform_from(block_word(philox(seed, draw, block), word));
}

#endif
