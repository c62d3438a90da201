/* lgamma and tgamma. Both come from one logarithm of extra precision. */
#ifndef KILN_MATH_GAMMA_H
#define KILN_MATH_GAMMA_H

#include "math/exponential.h"
#include "math/logarithm.h"
#include "math/trigonometric.h"

#include "math/coefficients/gamma.h"

#define STIRLING_START 8

/* log|x|, for a finite x that is not zero. */
KILN_OUT_OF_LINE static double_word log_of_wide(double_word x) {
    return wide_add(wide_log(split_positive(fabs(x.high))), wide(x.low / x.high, 0));
}

static inline double_word stirling_log_gamma(real x) {
    real inverse = 1 / x, correction = inverse * stirling_polynomial(inverse * inverse);
    double_word log_less_one = wide_add(log_of_wide(wide(x, 0)), wide(-1, 0));
    double_word growth = wide_multiply(log_less_one, ordered_sum(x, -HALF));
    double_word rest = ordered_sum(STIRLING_CONSTANT_HIGH, correction + STIRLING_CONSTANT_LOW);
    return is_finite(growth.high) ? wide_add(growth, rest) : wide(REAL_INFINITY, 0);
}

/* Steps from x to the neighbourhood of 2, with gamma(x + 1) = x gamma(x). */
static inline double_word recurrence_log_gamma(real x) {
    real nearest = rint(x), offset = x - nearest;
    double_word slope =
        wide_add(wide(LGAMMA_SLOPE_HIGH, LGAMMA_SLOPE_LOW), exact_product(offset, lgamma_polynomial(offset)));
    double_word product = wide(1, 0);
    for (real step = fmin(nearest, 2); step < fmax(nearest, 2); step += 1)
        product = wide_multiply(product, ordered_sum(step, offset));
    double_word steps = log_of_wide(product);
    return wide_add(wide_scale(slope, offset), nearest < 2 ? wide_negate(steps) : steps);
}

/* |sin(pi x)| / pi. */
static inline double_word sine_over_pi(real x) {
    real distance = fabs(x - rint(x)), angle = distance * PI_HIGH, square = angle * angle;
    if (distance < HALF * HALF) return ordered_sum(distance, distance * square * sine_polynomial(square));
    angle = (HALF - distance) * PI_HIGH;
    square = angle * angle;
    return wide_multiply(ordered_sum(1, square * cosine_polynomial(square)),
                         wide(INVERSE_PI_HIGH, INVERSE_PI_LOW));
}

/* log|gamma(x)|, for a finite x that is not a pole. */
KILN_OUT_OF_LINE static double_word wide_log_gamma(real x) {
    if (fabs(x) < STIRLING_START) return recurrence_log_gamma(x);
    double_word positive = stirling_log_gamma(fabs(x));
    if (x > 0) return positive;
    return wide_negate(wide_add(positive, log_of_wide(wide_scale(sine_over_pi(x), x))));
}

static inline bool is_gamma_pole(real x) { return x <= 0 && is_integer(x); }

static inline real real_lgamma(real x) {
    if (is_nan(x)) return x;
    if (is_infinite(x) || is_gamma_pole(x)) return REAL_INFINITY;
    return narrow(wide_log_gamma(x));
}

static inline real real_tgamma(real x) {
    if (x == 0) return copysign(REAL_INFINITY, x);
    if (is_gamma_pole(x)) return REAL_NAN;
    if (!is_finite(x)) return x;
    real size = wide_exp(wide_log_gamma(x));
    return x < 0 && !is_integer(floor(x) * HALF) ? -size : size;
}

#endif
