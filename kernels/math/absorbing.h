/* The arithmetic of the chain rule, in which zero times anything is zero. So an infinite or undefined slope
 * does not reach a result that never depended on it. */
#ifndef KILN_MATH_ABSORBING_H
#define KILN_MATH_ABSORBING_H

#include "math/complex.h"

static inline real real_absorbing_multiply(real a, real b) {
    real product = a * b;
    bool has_zero = (a == 0) | (b == 0);
    return has_zero ? 0 : product;
}

static inline real real_absorbing_divide(real a, real b) {
    real quotient = a / b;
    return a == 0 ? 0 : quotient;
}

static inline complex_number unless_zero(complex_number factor, complex_number result) {
    bool is_zero = (factor.x == 0) & (factor.y == 0);
    return complex_of(is_zero ? 0 : result.x, is_zero ? 0 : result.y);
}

#endif
