/* Gamma numbers of scale 1, by Marsaglia and Tsang, "A simple method for generating gamma variables" (2000).
 */
#ifndef KILN_RANDOM_GAMMA_H
#define KILN_RANDOM_GAMMA_H

#include "math/exponential.h"
#include "random/normal.h"

/* An attempt takes four words: two for a normal number, one to accept it, and one for a shape below 1. */
static inline real_bits attempt_word(uint64_t seed, uint64_t draw, uint64_t element, uint32_t attempt,
                                     uint32_t word) {
    uint32_t number = attempt * (4 / WORDS_PER_BLOCK) + word / WORDS_PER_BLOCK;
    return block_word(element_block(seed, draw, element, number), word % WORDS_PER_BLOCK);
}

/* 1 - v + log(v) for v = (1 + t)^3, in a form that keeps its digits when a large shape makes t small. */
static inline real cube_deficit(real t) {
    real near_zero = t * t * log_polynomial(t), far = real_log1p(t) - t;
    return fma(3, fabs(t) < HALF * HALF ? near_zero : far, -t * t * (3 + t));
}

/* A negative shape gives NaN. */
static inline real random_gamma(uint64_t seed, uint64_t draw, uint64_t element, real shape) {
    if (!(shape > 0 && is_finite(shape))) return shape < 0 ? REAL_NAN : shape;
    real centre = (shape < 1 ? shape + 1 : shape) - THIRD_HIGH, spread = THIRD_HIGH / sqrt(centre);
    for (uint32_t attempt = 0;; attempt++) {
        real normal = normal_from(attempt_word(seed, draw, element, attempt, 0),
                                  attempt_word(seed, draw, element, attempt, 1), 0);
        real allowance = exponential_from(attempt_word(seed, draw, element, attempt, 2));
        real decay = exponential_from(attempt_word(seed, draw, element, attempt, 3));
        real t = spread * normal;
        if (t <= -1 || fma(centre, cube_deficit(t), HALF * normal * normal) < -allowance) continue;
        real near_centre = fma(centre * t, fma(t, t + 3, 3), centre),
             far = centre * (1 + t) * (1 + t) * (1 + t);
        real sample = t < -HALF * HALF ? far : near_centre;
        return shape < 1 ? sample * real_exp(-decay / shape) : sample;
    }
}

#endif
