/* sinh, cosh and tanh. */
#ifndef KILN_MATH_HYPERBOLIC_H
#define KILN_MATH_HYPERBOLIC_H

#include "math/exponential.h"

#include "math/coefficients/hyperbolic.h"

static inline real real_sinh(real x) {
    real size = fabs(x), square = x * x, half = half_exp(size);
    real near_zero = fma(size, square * sinh_polynomial(square), size), far = half - HALF * HALF / half;
    return copysign(size < 1 ? near_zero : far, x);
}

static inline real real_cosh(real x) {
    real half = half_exp(fabs(x));
    return half + HALF * HALF / half;
}

/* Away from zero, tanh is 1 - 2t / (1 + t) for a t so small that a polynomial is cheaper than dividing. */
static inline real real_tanh(real x) {
    real size = fabs(x), square = x * x, t = moderate_exp(fmax(-2 * size, -EXP_NEGLIGIBLE));
    real near_zero = fma(size, square * tanh_polynomial(square), size);
    real far = fma(t, tanh_tail_polynomial(t), 1);
    return copysign(size > (real)0.625 ? far : near_zero, x);
}

#endif
