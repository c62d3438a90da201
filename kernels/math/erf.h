/* erf and erfc. */
#ifndef KILN_MATH_ERF_H
#define KILN_MATH_ERF_H

#include "math/exponential.h"

#include "math/coefficients/erf.h"

static inline real real_erf(real x) {
    real near_zero = fma(x, erf_polynomial(x * x), x);
    real tail = moderate_exp2(erf_tail_polynomial(fmin(fabs(x), ERF_SATURATION) - 1));
    return fabs(x) > 1 ? copysign(1 - tail, x) : near_zero;
}

/* Shepherd and Laframboise's change of variable lets one polynomial cover the whole half-line. Both
 * quotients are corrected by their residuals, which the rounded divisors would otherwise spoil. */
static inline real real_erfc(real x) {
    real size = fabs(clamp_magnitude(x, ERFC_UNDERFLOW));
    real inverse = 1 / (size + ERFC_CENTRE), mapped = (size - ERFC_CENTRE) * inverse;
    mapped = fma(fma(-mapped, size, fma(mapped + 1, -ERFC_CENTRE, size)), inverse, mapped);

    real excess = erfc_polynomial(mapped), share = 1 / fma(2, size, 1), scaled = fma(excess, share, share);
    real residual = (fma(-2 * size, scaled, 1) - scaled) + excess;
    real gaussian = wide_exp(exact_product(size, -size));
    real result = fma(scaled, gaussian, residual * share * gaussian);
    return x < 0 ? 2 - result : result;
}

#endif
