/* Complex log, log1p, log2 and log10. */
#ifndef KILN_MATH_COMPLEX_LOGARITHM_H
#define KILN_MATH_COMPLEX_LOGARITHM_H

#include "math/complex.h"
#include "math/inverse_trigonometric.h"
#include "math/logarithm.h"

/* log|z|, with an error that is small beside 1. */
static inline real log_of_size(complex_number z) {
    complex_number safe = made_safe(z);
    return fma((real)safe_octaves(z), -LN2_HIGH, real_log(real_hypot(safe.x, safe.y)));
}

/* log|1 + z|, from |1 + z|^2 - 1 = 2x + x^2 + y^2, whose terms may cancel. */
static inline real log_of_size_near_one(complex_number z) {
    double_word along = wide_add(wide(2 * z.x, 0), exact_product(z.x, z.x));
    return HALF * real_log1p(narrow(wide_add(along, exact_product(z.y, z.y))));
}

static inline complex_number complex_log(complex_number z) {
    real larger = largest_part(z), smaller = fabs(z.x) == larger ? z.y : z.x;
    bool near_one = larger > HALF && larger < 2;
    return complex_of(near_one ? log_of_size_near_one(complex_of(larger - 1, smaller)) : log_of_size(z),
                      real_atan2(z.y, z.x));
}

static inline complex_number complex_log1p(complex_number z) {
    if (fabs(z.x) < HALF && fabs(z.y) < 2)
        return complex_of(log_of_size_near_one(z), real_atan2(z.y, 1 + z.x));
    return complex_log(complex_of(1 + z.x, z.y));
}

static inline complex_number complex_log2(complex_number z) {
    return complex_scale(complex_log(z), LOG2_E_HIGH);
}

static inline complex_number complex_log10(complex_number z) {
    return complex_scale(complex_log(z), LOG10_E_HIGH);
}

#endif
