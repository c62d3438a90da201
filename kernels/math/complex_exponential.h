/* Complex exp, exp2 and expm1. */
#ifndef KILN_MATH_COMPLEX_EXPONENTIAL_H
#define KILN_MATH_COMPLEX_EXPONENTIAL_H

#include "math/complex.h"
#include "math/exponential.h"
#include "math/trigonometric.h"

static inline complex_number unit_at_angle(real angle) {
    return complex_of(real_cos(angle), real_sin(angle));
}

/* z * exp(x) * 2^extra_octaves. The power of two comes in three steps, since a small part of z can bring
 * back a product whose other factor is far beyond overflow. */
static inline complex_number times_exp(complex_number z, real x, int32_t extra_octaves) {
    reduced_exponent reduced = reduce_exponent(clamp_magnitude(x, 2 * EXP_LIMIT));
    int32_t octaves = (int16_t)to_bits(reduced.octaves) + extra_octaves, third = octaves / 3;
    z = complex_scale(complex_scale(z, power_of_two(third)), power_of_two(third));
    return complex_scale(z, small_exp(reduced.remainder) * power_of_two(octaves - 2 * third));
}

static inline complex_number complex_exp(complex_number z) {
    complex_number result = times_exp(unit_at_angle(z.y), z.x, 0);
    if (z.y == 0) result.y = z.y;
    if (is_infinite(z.x) && !is_finite(z.y)) result = z.x < 0 ? complex_of(0, 0) : complex_of(z.x, REAL_NAN);
    return result;
}

/* The rounding error of z log(2) is a second, small exponent. */
static inline complex_number complex_exp2(complex_number z) {
    if (z.y == 0) return complex_of(real_exp2(z.x), z.y);
    double_word x = wide_scale(wide(LN2_HIGH, LN2_LOW), z.x), y = wide_scale(wide(LN2_HIGH, LN2_LOW), z.y);
    if (!is_finite(z.y)) return complex_exp(complex_of(x.high, z.y));
    complex_number direction = complex_multiply(unit_at_angle(y.high), unit_at_angle(y.low));
    real correction = fabs(x.high) < 2 * EXP_LIMIT ? 1 + x.low : 1;
    return times_exp(complex_scale(direction, correction), x.high, 0);
}

static inline complex_number complex_expm1(complex_number z) {
    complex_number result = complex_exp(z);
    real half_sine = real_sin(HALF * z.y);
    /* Adding zero makes the real part of expm1(-0) positive. */
    real near_zero = fma(real_expm1(z.x), real_cos(z.y), -2 * half_sine * half_sine) + 0;
    return complex_of(fabs(z.x) < 1 ? near_zero : result.x - 1, result.y);
}

#endif
