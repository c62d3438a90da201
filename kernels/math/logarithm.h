/* log, log2, log10 and log1p, without division, and a logarithm of extra precision for pow and gamma. */
#ifndef KILN_MATH_LOGARITHM_H
#define KILN_MATH_LOGARITHM_H

#include "math/double_word.h"

#include "math/coefficients/logarithm.h"

/* The number 2^octaves * (1 + excess), with 1 + excess between sqrt(1/2) and sqrt(2). */
typedef struct {
    real octaves, excess;
} log_parts;

static inline bool is_positive_normal(real x) {
    return to_bits(x) - to_bits(SMALLEST_NORMAL) < to_bits(REAL_INFINITY) - to_bits(SMALLEST_NORMAL);
}

/* The octaves of a positive normal number, in the place of a real's exponent. */
static inline real_bits octave_field(real x) { return (to_bits(x) - to_bits(SQRT_HALF)) & ~FRACTION_MASK; }

static inline real octaves_in(real_bits field) {
    return (real)(int32_t)((signed_real_bits)field >> FRACTION_WIDTH);
}

static inline log_parts split_normal(real x) {
    real_bits field = octave_field(x);
    log_parts parts = {octaves_in(field), from_bits(to_bits(x) - field) - 1};
    return parts;
}

/* For a positive finite x, which may be subnormal. */
static inline log_parts split_positive(real x) {
    bool subnormal = x < SMALLEST_NORMAL;
    log_parts parts = split_normal(subnormal ? x * (1 / EPSILON) : x);
    parts.octaves -= subnormal ? FRACTION_WIDTH : 0;
    return parts;
}

static inline real natural_log(log_parts parts) {
    real excess = parts.excess;
    return fma(parts.octaves, LN2_HIGH, fma(excess * log_polynomial(excess), excess, excess));
}

/* Given the logarithms of 2 and of e in some base. Exact where the result is an integer. */
static inline real log_in_base(log_parts parts, double_word of_two, double_word of_e) {
    real excess = parts.excess;
    real tail = excess * fma(excess * log_polynomial(excess), of_e.high, of_e.low);
    return fma(parts.octaves, of_two.high, fma(excess, of_e.high, fma(parts.octaves, of_two.low, tail)));
}

static inline real binary_log(log_parts parts) {
    return log_in_base(parts, wide(1, 0), wide(LOG2_E_HIGH, LOG2_E_LOW));
}

static inline real decimal_log(log_parts parts) {
    return log_in_base(parts, wide(LOG10_2_HIGH, LOG10_2_LOW), wide(LOG10_E_HIGH, LOG10_E_LOW));
}

/* Any logarithm of any x, given what it is if x is positive and finite. */
static inline real with_special_logs(real x, real ordinary) {
    real special = x == 0 ? -REAL_INFINITY : x < 0 ? REAL_NAN : x;
    return x > 0 && x < REAL_INFINITY ? ordinary : special;
}

KILN_OUT_OF_LINE static real any_log(real x) { return with_special_logs(x, natural_log(split_positive(x))); }
KILN_OUT_OF_LINE static real any_log2(real x) { return with_special_logs(x, binary_log(split_positive(x))); }
KILN_OUT_OF_LINE static real any_log10(real x) {
    return with_special_logs(x, decimal_log(split_positive(x)));
}

static inline real real_log(real x) {
    real result = natural_log(split_normal(x));
    if (kiln_rare(!is_positive_normal(x))) result = any_log(x);
    return result;
}

static inline real real_log2(real x) {
    real result = binary_log(split_normal(x));
    if (kiln_rare(!is_positive_normal(x))) result = any_log2(x);
    return result;
}

static inline real real_log10(real x) {
    real result = decimal_log(split_normal(x));
    if (kiln_rare(!is_positive_normal(x))) result = any_log10(x);
    return result;
}

/* The rounded 1 + x only chooses the octave; the excess comes from x itself. */
static inline real real_log1p(real x) {
    real_bits field = octave_field(1 + x);
    real scale = from_bits(to_bits(1) - field);
    real octaves = octaves_in(field), excess = fma(x, scale, scale - 1);
    real lost = fma(octaves, LN2_LOW, fma(x, scale, (scale - 1) - excess));
    real result =
        copysign(fma(octaves, LN2_HIGH, excess + fma(excess * log_polynomial(excess), excess, lost)), x);
    if (kiln_rare(!(x > -1 && x < 1 / SMALLEST_NORMAL))) result = any_log(1 + x);
    return result;
}

/* The logarithm with about twelve more bits than a real, as 2 atanh(s) for s = excess / (2 + excess). */
static inline double_word wide_log(log_parts parts) {
    real excess = parts.excess, inverse = 1 / (2 + excess), s = excess * inverse;
    real s_low = fma(-s, excess, fma(-2, s, excess)) * inverse;
    double_word square = exact_product(s, s);
    real series = atanh_polynomial(square.high), factor = fma(square.high, series, THIRD_HIGH);
    real factor_low = fma(square.high, series, THIRD_HIGH - factor) + THIRD_LOW;
    double_word cubic = wide_multiply(wide_scale(square, s), wide(factor, factor_low));

    double_word half = ordered_sum(s, cubic.high);
    real derivative = fma(square.high, 1 + square.high, 1);
    real half_low = half.low + fma(s_low, derivative, cubic.low);
    double_word whole = wide_scale(wide(LN2_HIGH, LN2_LOW), parts.octaves);
    double_word sum = ordered_sum(whole.high, 2 * half.high);
    return wide(sum.high, sum.low + fma(2, half_low, whole.low));
}

#endif
