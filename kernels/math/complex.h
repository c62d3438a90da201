/* Complex numbers: multiplication, division, sign and square root. */
#ifndef KILN_MATH_COMPLEX_H
#define KILN_MATH_COMPLEX_H

#include "math/roots.h"

/* x + iy. */
typedef struct {
    real x, y;
} complex_number;

static inline complex_number complex_of(real x, real y) {
    complex_number z = {x, y};
    return z;
}

static inline complex_number complex_scale(complex_number z, real by) {
    return complex_of(z.x * by, z.y * by);
}

/* For an odd function f, swapping before and after gives -i f(iz): sin from sinh, asinh from asin. */
static inline complex_number swap_parts(complex_number z) { return complex_of(z.y, z.x); }

/* Passes over one NaN, so that an infinite part is still seen. */
static inline real largest_part(complex_number z) { return fmax(fabs(z.x), fabs(z.y)); }

/* An even power of two that moves z clear of overflow and of the subnormal numbers; most often 0. */
static inline int32_t safe_octaves(complex_number z) {
    real largest = largest_part(z);
    return largest > 1 / SMALLEST_NORMAL / 4     ? -4
           : largest < SMALLEST_NORMAL / EPSILON ? 2 * FRACTION_WIDTH
                                                 : 0;
}

static inline complex_number made_safe(complex_number z) {
    return complex_scale(z, power_of_two(safe_octaves(z)));
}

static inline complex_number complex_multiply(complex_number a, complex_number b) {
    return complex_of(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

/* Smith's method, with NumPy's roundings. */
static inline complex_number complex_divide(complex_number dividend, complex_number divisor) {
    complex_number a = made_safe(dividend), b = made_safe(divisor);
    bool flat = fabs(b.x) >= fabs(b.y), by_zero = b.x == 0 && b.y == 0;
    real larger = flat ? b.x : b.y, smaller = flat ? b.y : b.x;
    real ratio = smaller / larger, inverse = 1 / (larger + smaller * ratio);
    real x = flat ? a.x + a.y * ratio : a.x * ratio + a.y, y = flat ? a.y - a.x * ratio : a.y * ratio - a.x;
    real unscale = power_of_two(safe_octaves(divisor) - safe_octaves(dividend));
    return complex_of(by_zero ? dividend.x * REAL_INFINITY : x * inverse * unscale,
                      by_zero ? dividend.y * REAL_INFINITY : y * inverse * unscale);
}

static inline complex_number complex_sign(complex_number z) {
    if (z.x == 0 && z.y == 0) return complex_of(0, 0);
    if (is_infinite(z.x) && is_finite(z.y)) return complex_of(copysign(1, z.x), 0);
    if (is_finite(z.x) && is_infinite(z.y)) return complex_of(0, copysign(1, z.y));
    complex_number safe = made_safe(z);
    real size = real_hypot(safe.x, safe.y);
    return complex_of(safe.x / size, safe.y / size);
}

static inline complex_number complex_sqrt(complex_number z) {
    complex_number safe = made_safe(z);
    real larger =
        sqrt(HALF * (fabs(safe.x) + real_hypot(safe.x, safe.y))) * power_of_two(-safe_octaves(z) / 2);
    real smaller = fabs(z.y) / (2 * larger);
    smaller = larger == 0 ? 0 : smaller;
    if (is_infinite(z.y)) larger = smaller = REAL_INFINITY;
    return complex_of(z.x < 0 ? smaller : larger, copysign(z.x < 0 ? larger : smaller, z.y));
}

#endif
