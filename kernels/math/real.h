/* The floating type `real`, in which each function is written once. A file sets PRECISION to 32 or 64
 * before it includes anything. Constants that are not integers need a cast to `real`. */
#ifndef KILN_MATH_REAL_H
#define KILN_MATH_REAL_H

#include "builtins.h"

#if PRECISION == 32
typedef float real;
typedef uint32_t real_bits;
typedef int32_t signed_real_bits;
#define BY_PRECISION(for_f32, for_f64) for_f32
#define to_bits kiln_f32_bits
#define from_bits kiln_f32_from_bits
#define copysign copysignf
#define fabs fabsf
#define floor floorf
#define fma fmaf
#define fmax fmaxf
#define fmin fminf
#define rint rintf
#define sqrt sqrtf
#define trunc truncf
#else
typedef double real;
typedef uint64_t real_bits;
typedef int64_t signed_real_bits;
#define BY_PRECISION(for_f32, for_f64) for_f64
#define to_bits kiln_f64_bits
#define from_bits kiln_f64_from_bits
#endif

#include "math/coefficients/constants.h"

#define FRACTION_WIDTH BY_PRECISION(23, 52)
#define EXPONENT_BIAS BY_PRECISION(127, 1023)
#define FRACTION_MASK (((real_bits)1 << FRACTION_WIDTH) - 1)
#define SIGN_MASK ((real_bits)1 << (PRECISION - 1))
#define SMALLEST_NORMAL BY_PRECISION(0x1p-126f, 0x1p-1022)
#define EPSILON BY_PRECISION(0x1p-23f, 0x1p-52)
#define REAL_INFINITY ((real)INFINITY)
#define REAL_NAN ((real)NAN)
#define HALF ((real)0.5)

/* Adding this rounds a small number to an integer, which then stands in the low bits of the sum. That is
 * cheaper than rounding and converting, and is defined for every input. */
#define ROUNDER BY_PRECISION(0x1.8p23f, 0x1.8p52)

/* 2^exponent, which must be a normal number. */
static inline real power_of_two(int32_t exponent) {
    return from_bits(((real_bits)exponent + EXPONENT_BIAS) << FRACTION_WIDTH);
}

static inline bool is_finite(real x) { return fabs(x) < REAL_INFINITY; }
static inline bool is_infinite(real x) { return fabs(x) == REAL_INFINITY; }
static inline bool is_nan(real x) { return x != x; }
static inline bool has_sign_bit(real x) { return (signed_real_bits)to_bits(x) < 0; }
static inline bool is_integer(real x) { return rint(x) == x; }

/* Limits x to [-limit, limit], and keeps NaN. */
static inline real clamp_magnitude(real x, real limit) { return fabs(x) > limit ? copysign(limit, x) : x; }

#endif
