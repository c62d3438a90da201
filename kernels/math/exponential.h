/* exp, exp2 and expm1. None has a rare path, because underflow is common in softmax and in Gaussians. */
#ifndef KILN_MATH_EXPONENTIAL_H
#define KILN_MATH_EXPONENTIAL_H

#include "math/double_word.h"

#include "math/coefficients/exponential.h"

/* Beyond this, exp is 0 or infinite, and yet half of its binary exponent is still that of a real. */
#define EXP_LIMIT BY_PRECISION(128.0f, 1024.0)
/* exp(-EXP_NEGLIGIBLE) is lost when added to 1. */
#define EXP_NEGLIGIBLE BY_PRECISION(20.0f, 40.0)

/* The number n log(2) + high + low, where n is an integer, `octaves` is n + ROUNDER, and `remainder` is
 * high + low, rounded. */
typedef struct {
    real octaves, high, low, remainder;
} reduced_exponent;

static inline reduced_exponent reduce_exponent(real x) {
    real octaves = fma(x, LOG2_E_HIGH, ROUNDER), n = octaves - ROUNDER;
    real high = fma(n, -LN2_HIGH, x);
    reduced_exponent reduced = {octaves, high, n * -LN2_LOW, fma(n, -LN2_LOW, high)};
    return reduced;
}

static inline real small_exp(real x) { return fma(fma(exp_polynomial(x), x, 1), x, 1); }

/* x * 2^n, in two steps, so that the result overflows and underflows as it should. */
static inline real scale_by_octaves(real x, real octaves) {
    real_bits both = to_bits(octaves) + 2 * EXPONENT_BIAS;
    real_bits first = both << (FRACTION_WIDTH - 1) & ~FRACTION_MASK;
    return x * from_bits(first) * from_bits((both << FRACTION_WIDTH) - first);
}

/* x * 2^n, where x is near 1 and the result is known to be normal. */
static inline real add_octaves(real x, real octaves) {
    return from_bits(to_bits(x) + (to_bits(octaves) << FRACTION_WIDTH));
}

/* exp(x) for x that is not NaN and whose result is normal. */
static inline real moderate_exp(real x) {
    reduced_exponent reduced = reduce_exponent(x);
    return add_octaves(small_exp(reduced.remainder), reduced.octaves);
}

static inline real real_exp(real x) {
    reduced_exponent reduced = reduce_exponent(clamp_magnitude(x, EXP_LIMIT));
    return scale_by_octaves(small_exp(reduced.remainder), reduced.octaves);
}

/* Rounds to the same f16 as real_exp. Past the limit that is 0 or infinite, and within it one step scales. */
static inline real half_precision_exp(real x) {
    reduced_exponent reduced = reduce_exponent(clamp_magnitude(x, 32));
    return small_exp(reduced.remainder) * add_octaves(1, reduced.octaves);
}

/* exp(x) / 2, which is finite a little longer than exp(x). */
static inline real half_exp(real x) {
    reduced_exponent reduced = reduce_exponent(clamp_magnitude(x, EXP_LIMIT));
    return scale_by_octaves(small_exp(reduced.remainder), reduced.octaves - 1);
}

/* Only the last addition has an error that counts, so a result that a real can hold comes out exact. */
static inline real wide_exp(double_word x) {
    reduced_exponent reduced = reduce_exponent(clamp_magnitude(x.high, EXP_LIMIT));
    real low = reduced.low + (fabs(x.high) > EXP_LIMIT ? 0 : x.low), remainder = reduced.high + low;
    double_word head = ordered_sum(1, reduced.high);
    real tail = fma(remainder * remainder, exp_polynomial(remainder), head.low + low);
    return scale_by_octaves(head.high + tail, reduced.octaves);
}

static inline real small_exp2(real x) { return fma(exp2_polynomial(x), x, 1); }

/* 2^x for x that is not NaN and whose result is normal. */
static inline real moderate_exp2(real x) {
    real octaves = x + ROUNDER;
    return add_octaves(small_exp2(x - (octaves - ROUNDER)), octaves);
}

static inline real real_exp2(real x) {
    real clamped = clamp_magnitude(x, EXP_LIMIT * 3 / 2), octaves = clamped + ROUNDER;
    return scale_by_octaves(small_exp2(clamped - (octaves - ROUNDER)), octaves);
}

/* Works on half the result, because 2^n overflows before the result does. */
static inline real real_expm1(real x) {
    real overflow = BY_PRECISION(89, 710);
    reduced_exponent reduced = reduce_exponent(fmin(fmax(x, -EXP_NEGLIGIBLE), overflow));
    real remainder = reduced.remainder, scale = add_octaves(HALF, reduced.octaves);
    real tail = fma(remainder * remainder, exp_polynomial(remainder), reduced.low);
    real result = 2 * fma(scale, tail, fma(scale, reduced.high, scale - HALF));
    return fabs(x) > EPSILON / 4 ? result : x;
}

#endif
