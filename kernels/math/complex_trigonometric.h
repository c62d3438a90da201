/* Complex sinh, cosh and tanh, and from them sin, cos and tan. */
#ifndef KILN_MATH_COMPLEX_TRIGONOMETRIC_H
#define KILN_MATH_COMPLEX_TRIGONOMETRIC_H

#include "math/complex_exponential.h"
#include "math/hyperbolic.h"

/* Beyond this, sinh and cosh have one size, and tanh is 1 or -1. */
#define LARGE_REAL_PART (EXP_NEGLIGIBLE / 2)

/* The parts sinh(x) * odd and cosh(x) * even. A zero factor gives zero even beside NaN, as the special
 * cases of sinh and cosh demand. */
static inline complex_number hyperbolic_products(real x, real odd, real even) {
    real sign = copysign(1, x);
    complex_number result = complex_of(real_sinh(x) * odd, real_cosh(x) * even);
    if (fabs(x) > LARGE_REAL_PART) result = times_exp(complex_of(sign * odd, even), fabs(x), -1);
    if (odd == 0) result.x = is_nan(x) ? odd : sign * odd;
    if (even == 0) result.y = even;
    if (x == 0 && is_nan(odd)) result.x = x;
    return result;
}

static inline complex_number complex_sinh(complex_number z) {
    if (is_infinite(z.x) && !is_finite(z.y)) return complex_of(z.x, REAL_NAN);
    return hyperbolic_products(z.x, real_cos(z.y), real_sin(z.y));
}

static inline complex_number complex_cosh(complex_number z) {
    if (is_infinite(z.x) && !is_finite(z.y)) return complex_of(REAL_INFINITY, REAL_NAN);
    return swap_parts(hyperbolic_products(z.x, real_sin(z.y), real_cos(z.y)));
}

/* Kahan's formula, which does not cancel near the poles. */
static inline complex_number complex_tanh(complex_number z) {
    if (is_infinite(z.x)) return complex_of(copysign(1, z.x), is_nan(z.y) ? 0 : copysign(0, z.y));
    real tangent = real_tan(z.y), secant_square = fma(tangent, tangent, 1);
    if (fabs(z.x) > LARGE_REAL_PART)
        return complex_of(is_finite(z.y) ? copysign(1, z.x) : REAL_NAN,
                          4 * tangent / secant_square * real_exp(-2 * fabs(z.x)));
    real sine = real_sinh(z.x), cosine = sqrt(fma(sine, sine, 1)), scaled = secant_square * sine;
    real divisor = fma(scaled, sine, 1);
    return complex_of(z.x == 0 ? z.x : scaled * cosine / divisor, z.y == 0 ? z.y : tangent / divisor);
}

static inline complex_number complex_sin(complex_number z) { return swap_parts(complex_sinh(swap_parts(z))); }
static inline complex_number complex_cos(complex_number z) { return complex_cosh(complex_of(-z.y, z.x)); }
static inline complex_number complex_tan(complex_number z) { return swap_parts(complex_tanh(swap_parts(z))); }

#endif
