/* The real functions against MPFR. With KILN_MATH_SAMPLES set, it also prints the worst errors. */
#include "samples.h"
#include "support/test.h"

#ifndef HAVE_MPFR
TEST(real_functions_are_accurate) { SKIP("MPFR and MPC were not found when the build was configured"); }
#else

#include <math.h>
#include <stdio.h>

#include <mpfr.h>

enum { REFERENCE_BITS = 96, WORKING_BITS = 256 };

typedef struct {
    const real_function *function;
    double bound;
    int (*unary)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
    int (*binary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
} claim;

static int mpfr_log_gamma(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    int sign;
    return mpfr_lgamma(result, &sign, x, rounding);
}

/* Bisects on the host's erf and erfc, then takes two of Newton's steps on MPFR's. */
static int mpfr_erfinv(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    double value = mpfr_get_d(x, rounding), size = fabs(value), low = 0, high = fmin(6 * size, 6);
    if (!(size > 0 && size < 1))
        return mpfr_set_d(result, size > 1 ? NAN : size == 1 ? value * INFINITY : value, rounding);
    for (int step = 0; step < 45; step++) {
        double middle = (low + high) / 2;
        *((size < 0.5 ? erf(middle) < size : erfc(middle) > 1 - size) ? &low : &high) = middle;
    }
    MPFR_DECL_INIT(root, WORKING_BITS);
    MPFR_DECL_INIT(miss, 160);
    mpfr_set_d(root, copysign(high, value), rounding);
    for (int step = 0; step < 2; step++) {
        mpfr_erf(miss, root, rounding);
        mpfr_sub(miss, miss, x, rounding);
        mpfr_mul_d(miss, miss, exp(high * high) / M_2_SQRTPI, rounding);
        mpfr_sub(root, root, miss, rounding);
    }
    return mpfr_set(result, root, rounding);
}

static int mpfr_logaddexp(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding) {
    mpfr_srcptr larger = mpfr_less_p(x, y) ? y : x, smaller = larger == x ? y : x;
    MPFR_DECL_INIT(term, WORKING_BITS);
    mpfr_sub(term, smaller, larger, rounding);
    if (mpfr_equal_p(x, y)) mpfr_set_zero(term, 1);
    mpfr_exp(term, term, rounding);
    mpfr_log1p(term, term, rounding);
    return mpfr_add(result, larger, term, rounding);
}

/* Two functions have zeros that come from cancellation, and near which the error is absolute. */
static double error_scale(const real_function *function, double a, double b, double exact) {
    if (function == &native_lgamma && a < -2) return fmax(fabs(exact), 1);
    if (function == &native_logaddexp) return fmax(fabs(exact), fabs(fmax(a, b)));
    return exact;
}

/* A special value that is wrong, even in the sign of zero, is an infinite error. */
static double error_in_ulps(const claim *about, int bits, double a, double b) {
    MPFR_DECL_INIT(first, 53);
    MPFR_DECL_INIT(second, 53);
    MPFR_DECL_INIT(exact, REFERENCE_BITS);
    mpfr_set_d(first, a, MPFR_RNDN);
    mpfr_set_d(second, b, MPFR_RNDN);
    if (about->unary)
        about->unary(exact, first, MPFR_RNDN);
    else if (about->binary)
        about->binary(exact, first, second, MPFR_RNDN);

    double found = about->function->call(bits, a, b),
           nearest = rounded_to(bits, mpfr_get_d(exact, MPFR_RNDN));
    if (!mpfr_regular_p(exact) || isinf(nearest) || !isfinite(found))
        return same_value(found, nearest) ? 0 : INFINITY;
    if (found == 0 && nearest == 0 && about->function != &native_logaddexp && !same_value(found, nearest))
        return INFINITY;
    double ulp = ulp_at(bits, error_scale(about->function, a, b, mpfr_get_d(exact, MPFR_RNDZ)));
    mpfr_sub_d(exact, exact, found, MPFR_RNDN);
    mpfr_div_d(exact, exact, ulp, MPFR_RNDN);
    return fabs(mpfr_get_d(exact, MPFR_RNDN));
}

static void check_samples(const claim *about, int bits) {
    double worst = 0, worst_a = 0, worst_b = 0, a, b;
    long count = SPECIAL_PAIR_COUNT + sample_count(2500);
    for (long index = 0; index < count; index++) {
        real_sample(about->function, bits, index, &a, &b);
        double error = error_in_ulps(about, bits, a, b);
        if (error > worst) worst = error, worst_a = a, worst_b = b;
    }
    if (sample_count(0)) printf("%-10s f%d %.2f ulp\n", about->function->name, bits, worst);
    EXPECT_THAT(worst <= about->bound, "%s_f%d(%a, %a) is %a, which is off by %.2f ulp",
                about->function->name, bits, worst_a, worst_b, about->function->call(bits, worst_a, worst_b),
                worst);
}

#define CLAIM(name, ulps, ...)                                             \
    static const claim name##_claim = {&native_##name, ulps, __VA_ARGS__}; \
    TEST(name##_is_within_##ulps##_ulp) {                                  \
        check_samples(&name##_claim, 32);                                  \
        check_samples(&name##_claim, 64);                                  \
    }
#define UNARY(name, ulps) CLAIM(name, ulps, mpfr_##name, NULL)
#define BINARY(name, ulps) CLAIM(name, ulps, NULL, mpfr_##name)

/* clang-format off */
UNARY(sin, 2)   UNARY(cos, 2)   UNARY(tan, 4)   UNARY(asin, 4)  UNARY(acos, 4)  UNARY(atan, 4)  BINARY(atan2, 4)
UNARY(sinh, 4)  UNARY(cosh, 4)  UNARY(tanh, 2)  UNARY(asinh, 4) UNARY(acosh, 4) UNARY(atanh, 4)
UNARY(exp, 2)   UNARY(exp2, 2)  UNARY(expm1, 2) UNARY(log, 2)   UNARY(log2, 2)  UNARY(log10, 2) UNARY(log1p, 2)
BINARY(pow, 2)  UNARY(cbrt, 2)  BINARY(hypot, 2) UNARY(erf, 2)  UNARY(erfc, 4)  UNARY(erfinv, 4)
BINARY(fmod, 0) BINARY(logaddexp, 4)
CLAIM(lgamma, 4, mpfr_log_gamma, NULL)
CLAIM(tgamma, 4, mpfr_gamma, NULL)
    /* clang-format on */

    static void check_angle(int bits, double angle) {
    const claim *claims[] = {&sin_claim, &cos_claim, &tan_claim};
    for (int i = 0; i < 3; i++) {
        double error = error_in_ulps(claims[i], bits, angle, 0);
        EXPECT_THAT(error <= claims[i]->bound, "%s_f%d(%a) is off by %.2f ulp", claims[i]->function->name,
                    bits, angle, error);
    }
}

/* The denominators of the continued fraction of 2^exponent / (pi/2) are the significands that bring a
 * number with that exponent closest to a multiple of pi/2. */
static void check_hardest_angle(int bits, int exponent) {
    MPFR_DECL_INIT(rest, 1400);
    mpfr_const_pi(rest, MPFR_RNDN);
    mpfr_d_div(rest, ldexp(2, exponent), rest, MPFR_RNDN);
    double previous = 0, significand = 1;
    for (;;) {
        mpfr_frac(rest, rest, MPFR_RNDN);
        mpfr_ui_div(rest, 1, rest, MPFR_RNDN);
        double next = floor(mpfr_get_d(rest, MPFR_RNDZ)) * significand + previous;
        if (next >= (bits == 32 ? 0x1p24 : 0x1p53)) break;
        previous = significand;
        significand = next;
    }
    check_angle(bits, ldexp(significand, exponent));
    check_angle(bits, -ldexp(previous, exponent));
}

TEST(the_angles_nearest_to_multiples_of_half_pi_keep_their_accuracy_at_every_exponent) {
    for (int exponent = -23; exponent <= 104; exponent++) check_hardest_angle(32, exponent);
    for (int exponent = -52; exponent <= 971; exponent++) check_hardest_angle(64, exponent);
}

#endif
