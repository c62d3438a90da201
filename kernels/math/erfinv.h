/* erfinv, as polynomials in the variable -log(1 - x^2) that Giles proposes. */
#ifndef KILN_MATH_ERFINV_H
#define KILN_MATH_ERFINV_H

#include "math/logarithm.h"

#include "math/coefficients/erfinv.h"

KILN_OUT_OF_LINE static real erfinv_tail(real x, real depth) {
    real edge = fabs(x) == 1 ? REAL_INFINITY : REAL_NAN;
    return x * (fabs(x) < 1 ? erfinv_tail_polynomial(sqrt(depth) - ERFINV_TAIL_CENTRE) : edge);
}

static inline real real_erfinv(real x) {
    real depth = -natural_log(split_normal(fma(-x, x, 1)));
    real result = x * erfinv_polynomial(depth - 3);
    if (kiln_rare(!(fabs(x) < 1 && depth < 6))) result = erfinv_tail(x, depth);
    return result;
}

#endif
