/* pow. */
#ifndef KILN_MATH_POWER_H
#define KILN_MATH_POWER_H

#include "math/exponential.h"
#include "math/logarithm.h"

static inline real positive_pow(log_parts base, real y) { return wide_exp(wide_scale(wide_log(base), y)); }

/* x^y, given |x|^y. */
static inline real with_sign_of_power(real size, real x, real y) {
    bool odd = is_integer(y) && !is_integer(y * HALF);
    real result = odd ? copysign(size, x) : size;
    return x < 0 && x > -REAL_INFINITY && !is_integer(y) ? REAL_NAN : result;
}

KILN_OUT_OF_LINE static real any_pow(real x, real y) {
    real base = fabs(x), size;
    if (y == 0 || x == 1) return 1;
    if (is_nan(x) || is_nan(y)) return REAL_NAN;
    if (base == 1)
        size = 1;
    else if (base == 0 || is_infinite(base) || is_infinite(y))
        size = (base > 1) == (y > 0) ? REAL_INFINITY : 0;
    else
        size = positive_pow(split_positive(base), y);
    return with_sign_of_power(size, x, y);
}

static inline real real_pow(real x, real y) {
    real result = with_sign_of_power(positive_pow(split_normal(fabs(x)), y), x, y);
    if (kiln_rare(!is_positive_normal(fabs(x)) || !is_finite(y))) result = any_pow(x, y);
    return result;
}

#endif
