/* logaddexp. */
#ifndef KILN_MATH_LOGADDEXP_H
#define KILN_MATH_LOGADDEXP_H

#include "math/exponential.h"
#include "math/logarithm.h"

static inline real real_logaddexp(real x, real y) {
    real larger = x < y ? y : x, smaller = x < y ? x : y;
    /* Equal infinities have no difference. */
    real ratio = wide_exp(exact_sum(smaller, -larger));
    return larger + real_log1p(x == y ? 1 : ratio);
}

#endif
