/* fmod, Python's remainder and floor_divide, and nextafter. */
#ifndef KILN_MATH_ARITHMETIC_H
#define KILN_MATH_ARITHMETIC_H

#include "math/real.h"

#define SHORT_QUOTIENT BY_PRECISION(0x1p22f, 0x1p51)

/* Exact for positive numbers with a short quotient, which is then at most one too large. */
static inline real short_fmod(real dividend, real divisor) {
    real rest = fma(-trunc(dividend / divisor), divisor, dividend);
    return rest < 0 ? rest + divisor : rest;
}

/* Long division, with digits of SHORT_QUOTIENT. */
KILN_OUT_OF_LINE static real long_fmod(real dividend, real divisor) {
    if (!is_finite(dividend) || !(divisor > 0)) return REAL_NAN;
    if (dividend < divisor) return dividend;
    real place = divisor;
    while (place * SHORT_QUOTIENT <= dividend) place *= SHORT_QUOTIENT;
    for (; place >= divisor; place *= 1 / SHORT_QUOTIENT) dividend = short_fmod(dividend, place);
    return dividend;
}

static inline real real_fmod(real x, real y) {
    real dividend = fabs(x), divisor = fabs(y), rest = short_fmod(dividend, divisor);
    if (kiln_rare(!(dividend / divisor < SHORT_QUOTIENT && is_finite(y))))
        rest = long_fmod(dividend, divisor);
    return copysign(rest, x);
}

/* Whether flooring the quotient differs from truncating it. */
static inline bool opposes(real rest, real divisor) { return rest != 0 && (rest < 0) != (divisor < 0); }

static inline real real_remainder(real x, real y) {
    real rest = real_fmod(x, y);
    return copysign(opposes(rest, y) ? rest + y : rest, y);
}

/* Consistent with real_remainder, so 1 // 0.1 is 9 although 1 / 0.1 rounds to 10. With an infinite
 * operand it is the plain quotient, as the array API standard says; NumPy gives NaN or -1. */
static inline real real_floor_divide(real x, real y) {
    real rest = real_fmod(x, y), ratio = x / y;
    real quotient = (x - rest) / y - (real)(opposes(rest, y) ? 1 : 0), whole = floor(quotient);
    whole += quotient - whole > HALF ? 1 : 0;
    return y == 0 || !is_finite(x) || !is_finite(y) ? ratio : copysign(whole, ratio);
}

static inline real real_nextafter(real x, real towards) {
    real_bits step = (x < towards) == (x > 0) ? 1 : (real_bits)-1;
    real next = x == 0 ? copysign(from_bits(1), towards) : from_bits(to_bits(x) + step);
    return is_nan(x) || is_nan(towards) ? REAL_NAN : x == towards ? towards : next;
}

#endif
