/* asinh, acosh and atanh. */
#ifndef KILN_MATH_INVERSE_HYPERBOLIC_H
#define KILN_MATH_INVERSE_HYPERBOLIC_H

#include "math/logarithm.h"

/* log1p(excess), except for x so large that asinh and acosh are log(2x) and the excess may overflow. */
static inline real log_of_growth(real x, real excess) {
    bool large = x > 1 / EPSILON;
    return real_log1p(large ? x : excess) + (large ? LN2_HIGH : 0);
}

static inline real real_asinh(real x) {
    real size = fabs(x);
    return copysign(log_of_growth(size, fma(size, size / (1 + sqrt(fma(x, x, 1))), size)), x);
}

static inline real real_acosh(real x) {
    return log_of_growth(x, x < 1 ? REAL_NAN : (x - 1) + sqrt(fma(x, x, -1)));
}

static inline real real_atanh(real x) {
    return copysign(HALF * real_log1p(2 * (fabs(x) / (1 - fabs(x)))), x);
}

#endif
