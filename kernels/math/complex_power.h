/* Complex pow, with NumPy's cases. */
#ifndef KILN_MATH_COMPLEX_POWER_H
#define KILN_MATH_COMPLEX_POWER_H

#include "math/complex_exponential.h"
#include "math/complex_logarithm.h"

/* For count > 0. It never multiplies by 1, which would turn an infinite part into NaN. */
static inline complex_number repeated_product(complex_number base, uint32_t count) {
    for (; count % 2 == 0; count /= 2) base = complex_multiply(base, base);
    complex_number result = base;
    for (count /= 2; count != 0; count /= 2) {
        base = complex_multiply(base, base);
        if (count % 2 != 0) result = complex_multiply(result, base);
    }
    return result;
}

static inline complex_number complex_pow(complex_number base, complex_number exponent) {
    if (exponent.x == 0 && exponent.y == 0) return complex_of(1, 0);
    if (base.x == 0 && base.y == 0) return exponent.x > 0 ? complex_of(0, 0) : complex_of(REAL_NAN, REAL_NAN);
    if (exponent.y == 0 && fabs(exponent.x) < 100 && is_integer(exponent.x)) {
        complex_number product = repeated_product(base, (uint32_t)fabs(exponent.x));
        return exponent.x < 0 ? complex_divide(complex_of(1, 0), product) : product;
    }
    return complex_exp(complex_multiply(exponent, complex_log(base)));
}

#endif
