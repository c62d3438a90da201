/* sin, cos and tan. */
#ifndef KILN_MATH_TRIGONOMETRIC_H
#define KILN_MATH_TRIGONOMETRIC_H

#include "math/real.h"

#include "math/coefficients/trigonometric.h"

/* Up to here the third part of pi/2 is so small that the remainder is in effect rounded once. */
#define HUGE_ANGLE BY_PRECISION(0x1p16f, 0x1p32)

/* The angle quadrant * pi/2 + remainder, with the remainder within about pi/4 of zero. */
typedef struct {
    real remainder;
    uint32_t quadrant;
} reduced_angle;

/* Cody and Waite's reduction. */
static inline reduced_angle reduce_angle(real x) {
    real rounded = fma(x, TWO_OVER_PI, ROUNDER), quadrant = rounded - ROUNDER;
    real remainder = fma(quadrant, -HALF_PI_SECOND, fma(quadrant, -HALF_PI_FIRST, x));
    reduced_angle angle = {fma(quadrant, -HALF_PI_THIRD, remainder), (uint32_t)to_bits(rounded)};
    return angle;
}

static inline uint64_t two_over_pi_from_bit(uint32_t position) {
    uint32_t word = position / 64, shift = position % 64;
    return two_over_pi_words[word] << shift | two_over_pi_words[word + 1] >> 1 >> (63 - shift);
}

/* Payne and Hanek's reduction multiplies by only those bits of 2/pi that neither make whole turns nor are too
 * small to matter. They start at this position. */
static inline uint32_t first_useful_bit(real x) {
    return (uint32_t)(to_bits(fabs(x)) >> FRACTION_WIDTH) - (EXPONENT_BIAS + FRACTION_WIDTH - 62);
}

static inline uint64_t significand_of(real x) { return (to_bits(x) & FRACTION_MASK) + FRACTION_MASK + 1; }

#if PRECISION == 32
/* No f32 is within 2^-31 of a whole quadrant, so 62 bits of fraction leave enough. Every kernel with a sine
 * pays to compile this, which is why it spends a little f64 to be short. */
static inline reduced_angle reduce_huge_angle(real x) {
    uint64_t significand = significand_of(x);
    uint32_t position = first_useful_bit(x);
    uint64_t turns = significand * two_over_pi_from_bit(position) +
                     (significand * (two_over_pi_from_bit(position + 64) >> 32) >> 32);
    if (x < 0) turns = -turns;
    real remainder = (real)((double)(int64_t)(turns << 2) * ((double)QUARTER_PI_WORD * 0x1p-127));
    reduced_angle angle = {remainder + (x - x), (uint32_t)((turns + ((uint64_t)1 << 61)) >> 62)};
    return angle;
}
#else
/* No f64 is within 2^-62 of a whole quadrant, so `fraction` is never zero. */
static inline reduced_angle reduce_huge_angle(real x) {
    uint64_t significand = significand_of(x);
    uint32_t position = first_useful_bit(x);
    uint64_t middle = two_over_pi_from_bit(position + 64);
    uint64_t carried = kiln_multiply_high_u64(significand, two_over_pi_from_bit(position + 128));
    uint64_t low = significand * middle + carried;
    uint64_t high = significand * two_over_pi_from_bit(position) +
                    kiln_multiply_high_u64(significand, middle) + (low < carried);

    uint64_t rounds_up = high >> 61 & 1;
    uint32_t quadrant = (uint32_t)((high >> 62) + rounds_up);
    uint64_t fraction = (high << 2 | low >> 62) ^ -rounds_up, rest = low << 2 ^ -rounds_up;
    int32_t zeros = __builtin_clzll(fraction);
    uint64_t radians = kiln_multiply_high_u64(fraction << zeros | rest >> (64 - zeros), QUARTER_PI_WORD);
    real size = is_finite(x) ? (real)radians * power_of_two(-63 - zeros) : REAL_NAN;
    reduced_angle angle = {(rounds_up != 0) != (x < 0) ? -size : size, x < 0 ? -quadrant : quadrant};
    return angle;
}
#endif

/* For |x| <= pi/4. Adding zero to the correction keeps the sign of -0. */
static inline real small_sin(real x) { return fma(x, fma(x * x, sine_polynomial(x * x), 0), x); }
static inline real small_cos(real x) { return fma(x * x, cosine_polynomial(x * x), 1); }

static inline real reduced_sin(reduced_angle angle, uint32_t extra_quadrants) {
    uint32_t quadrant = angle.quadrant + extra_quadrants;
    real sine = small_sin(angle.remainder), cosine = small_cos(angle.remainder);
    real_bits sign = (real_bits)quadrant << (PRECISION - 2) & SIGN_MASK;
    return from_bits(to_bits(quadrant & 1 ? cosine : sine) ^ sign);
}

static inline real reduced_tan(reduced_angle angle) {
    real sine = small_sin(angle.remainder), cosine = small_cos(angle.remainder);
    bool odd = angle.quadrant & 1;
    return (odd ? -cosine : sine) / (odd ? sine : cosine);
}

KILN_OUT_OF_LINE static real huge_sin(real x, uint32_t extra_quadrants) {
    return reduced_sin(reduce_huge_angle(x), extra_quadrants);
}

KILN_OUT_OF_LINE static real huge_tan(real x) { return reduced_tan(reduce_huge_angle(x)); }

static inline real shifted_sin(real x, uint32_t extra_quadrants) {
    real result = reduced_sin(reduce_angle(x), extra_quadrants);
    if (kiln_rare(fabs(x) > HUGE_ANGLE)) result = huge_sin(x, extra_quadrants);
    return result;
}

static inline real real_sin(real x) { return shifted_sin(x, 0); }
static inline real real_cos(real x) { return shifted_sin(x, 1); }

static inline real real_tan(real x) {
    real result = reduced_tan(reduce_angle(x));
    if (kiln_rare(fabs(x) > HUGE_ANGLE)) result = huge_tan(x);
    return result;
}

#endif
