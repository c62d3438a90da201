/* The inverse trigonometric and hyperbolic functions of complex numbers, by Kahan's formulas, in which the
 * sign of zero chooses the side of a branch cut. */
#ifndef KILN_MATH_COMPLEX_INVERSE_H
#define KILN_MATH_COMPLEX_INVERSE_H

#include "math/complex_logarithm.h"
#include "math/inverse_hyperbolic.h"

/* Whether 1 is lost beside z. */
static inline bool dwarfs_one(complex_number z) { return largest_part(z) > 1 / EPSILON; }

static inline complex_number sqrt_one_minus(complex_number z) {
    return complex_sqrt(complex_of(1 - z.x, -z.y));
}
static inline complex_number sqrt_one_plus(complex_number z) {
    return complex_sqrt(complex_of(1 + z.x, z.y));
}

/* The imaginary part of asin(z), and minus that of acos(z). */
static inline real imaginary_asin(complex_number z) {
    if (dwarfs_one(z)) return copysign(log_of_size(z) + LN2_HIGH, z.y);
    complex_number minus = sqrt_one_minus(z), plus = sqrt_one_plus(z);
    return real_asinh(fma(minus.x, plus.y, -minus.y * plus.x));
}

static inline complex_number complex_asin(complex_number z) {
    complex_number minus = sqrt_one_minus(z), plus = sqrt_one_plus(z);
    real adjacent = dwarfs_one(z) ? fabs(z.y) : fma(minus.x, plus.x, -minus.y * plus.y);
    return complex_of(z.x == 0 ? z.x : real_atan2(z.x, adjacent), imaginary_asin(z));
}

static inline complex_number complex_acos(complex_number z) {
    bool large = dwarfs_one(z);
    real angle = real_atan2(large ? fabs(z.y) : sqrt_one_minus(z).x, large ? z.x : sqrt_one_plus(z).x);
    return complex_of(z.x == 0 ? PI_HIGH / 2 : large ? angle : 2 * angle, -imaginary_asin(z));
}

static inline complex_number complex_asinh(complex_number z) {
    return swap_parts(complex_asin(swap_parts(z)));
}

static inline complex_number complex_acosh(complex_number z) {
    complex_number angle = complex_acos(z);
    return complex_of(fabs(angle.y), is_nan(z.y) ? angle.x : copysign(angle.x, z.y));
}

/* The real part of atanh(x + iy), for x >= 0. */
static inline real real_part_of_atanh(real x, real y) {
    if (x == 0 || is_infinite(x) || is_infinite(y)) return 0;
    if (dwarfs_one(complex_of(x, y))) {
        real half_size = real_hypot(HALF * x, HALF * y);
        return x / 4 / half_size / half_size;
    }
    if (x == 1 && fabs(y) < EPSILON) return HALF * (LN2_HIGH - real_log(fabs(y)));
    return real_log1p(4 * x / fma(1 - x, 1 - x, y * y)) / 4;
}

static inline complex_number complex_atanh(complex_number z) {
    real angle = HALF * real_atan2(2 * z.y, fma(-z.y, z.y, fma(-z.x, z.x, 1)));
    if (is_infinite(z.y) || (largest_part(z) > 1 / EPSILON / EPSILON && !is_nan(z.x) && !is_nan(z.y)))
        angle = copysign(PI_HIGH / 2, z.y);
    return complex_of(copysign(real_part_of_atanh(fabs(z.x), z.y), z.x), angle);
}

static inline complex_number complex_atan(complex_number z) {
    return swap_parts(complex_atanh(swap_parts(z)));
}

#endif
