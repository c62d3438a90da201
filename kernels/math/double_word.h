/* Numbers of twice the precision, as the unevaluated sum of two reals. Nothing here survives overflow. */
#ifndef KILN_MATH_DOUBLE_WORD_H
#define KILN_MATH_DOUBLE_WORD_H

#include "math/real.h"

typedef struct {
    real high, low;
} double_word;

static inline double_word wide(real high, real low) {
    double_word result = {high, low};
    return result;
}

static inline real narrow(double_word x) { return x.high + x.low; }
static inline double_word wide_negate(double_word x) { return wide(-x.high, -x.low); }

/* Exact if `larger` is zero or has at least the exponent of `smaller`. */
static inline double_word ordered_sum(real larger, real smaller) {
    real sum = larger + smaller;
    return wide(sum, smaller - (sum - larger));
}

static inline double_word exact_sum(real a, real b) {
    real sum = a + b, from_b = sum - a;
    return wide(sum, (a - (sum - from_b)) + (b - from_b));
}

static inline double_word exact_product(real a, real b) {
    real product = a * b;
    return wide(product, fma(a, b, -product));
}

static inline double_word wide_add(double_word a, double_word b) {
    double_word sum = exact_sum(a.high, b.high);
    return ordered_sum(sum.high, sum.low + (a.low + b.low));
}

static inline double_word wide_subtract(double_word a, double_word b) { return wide_add(a, wide_negate(b)); }

static inline double_word wide_scale(double_word a, real b) {
    double_word product = exact_product(a.high, b);
    return wide(product.high, fma(a.low, b, product.low));
}

static inline double_word wide_multiply(double_word a, double_word b) {
    double_word product = wide_scale(a, b.high);
    return wide(product.high, fma(a.high, b.low, product.low));
}

#endif
