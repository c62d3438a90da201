/* The complex functions against MPC, and against glibc's long double functions where MPC is too slow: for
 * parts of very different sizes, and for the special values of C's Annex G. */
#include "samples.h"
#include "support/test.h"

#if !defined(HAVE_MPFR) || !defined(__GLIBC__)
TEST(complex_functions_are_accurate) { SKIP("the references are MPFR, MPC and glibc, and one is missing"); }
#else

#include <complex.h>
#include <math.h>
#include <stdio.h>

#include <mpc.h>

typedef long double complex reference;
enum { WORKING_BITS = 256 };

/* Whether each part is accurate in its own ulps, or only in those of the larger part. */
typedef enum { EACH_PART, LARGER_PART } measure;

typedef struct {
    const complex_function *function;
    double bound;
    measure scale;
    reference (*by_glibc)(reference);
    int (*by_mpc)(mpc_ptr, mpc_srcptr, mpc_rnd_t);
} claim;

/* CMPLXL, which glibc hides from clang. */
static reference reference_of(long double x, long double y) {
    reference z;
    memcpy(&z, (long double[]){x, y}, sizeof z);
    return z;
}

static reference through_mpc(const claim *about, complex_f64 z) {
    mpc_t operand, result;
    mpc_init2(operand, 53);
    mpc_init2(result, 64);
    mpc_set_d_d(operand, z.x, z.y, MPC_RNDNN);
    about->by_mpc(result, operand, MPC_RNDNN);
    reference exact = reference_of(mpfr_get_ld(mpc_realref(result), MPFR_RNDN),
                                   mpfr_get_ld(mpc_imagref(result), MPFR_RNDN));
    mpc_clear(operand);
    mpc_clear(result);
    return exact;
}

/* A function that MPC lacks, from steps that leave it in `value`. `factor` starts as log(2). */
#define COMPOSED(name, ...)                                                        \
    static int composed_##name(mpc_ptr result, mpc_srcptr z, mpc_rnd_t rounding) { \
        mpc_t value;                                                               \
        MPFR_DECL_INIT(factor, WORKING_BITS);                                      \
        mpfr_const_log2(factor, MPFR_RNDN);                                        \
        mpc_init2(value, WORKING_BITS);                                            \
        __VA_ARGS__;                                                               \
        mpc_set(result, value, rounding);                                          \
        mpc_clear(value);                                                          \
        return 0;                                                                  \
    }
COMPOSED(exp2, mpc_mul_fr(value, z, factor, rounding), mpc_exp(value, value, rounding))
COMPOSED(expm1, mpc_exp(value, z, rounding), mpc_sub_ui(value, value, 1, rounding))
COMPOSED(log1p, mpc_add_ui(value, z, 1, rounding), mpc_log(value, value, rounding))
COMPOSED(log2, mpc_log(value, z, rounding), mpc_div_fr(value, value, factor, rounding))
COMPOSED(sign, mpc_abs(factor, z, MPFR_RNDN), mpc_div_fr(value, z, factor, rounding))

static double part_error(int bits, double found, long double exact, long double scale, bool sign_counts) {
    double nearest = rounded_to(bits, (double)exact);
    if (!isfinite(nearest) || !isfinite(found) || (exact == 0 && found == 0))
        return same_value(found, nearest) || (!sign_counts && fabs(found) == fabs(nearest)) ? 0 : INFINITY;
    return (double)(fabsl(found - exact) / ulp_at(bits, (double)scale));
}

static double error_in_ulps(int bits, complex_f64 found, reference exact, measure scale, bool signs_count) {
    long double x = creall(exact), y = cimagl(exact), larger = fmaxl(fabsl(x), fabsl(y));
    return fmax(part_error(bits, found.x, x, scale == EACH_PART ? x : larger, signs_count),
                part_error(bits, found.y, y, scale == EACH_PART ? y : larger, signs_count));
}

static bool is_moderate(double x) { return fabs(x) > 0x1p-40 && fabs(x) < 800; }

/* C leaves signs open beside NaN and for a limit that has no direction. The array API standard also gives
 * tanh(inf + iy) the sign of y, where C has that of sin(2y). */
static bool signs_are_fixed(const claim *about, complex_f64 z, reference exact) {
    bool tangent = about->function == &native_complex_tanh || about->function == &native_complex_tan;
    if (isnan(z.x) || isnan(z.y) || isnan(creall(exact)) || isnan(cimagl(exact))) return false;
    if (tangent) return isfinite(z.x) && isfinite(z.y);
    return about->function != &native_complex_exp || isfinite(z.y);
}

static void check_samples(const claim *about, int bits) {
    double worst = 0;
    complex_f64 z, unused, worst_z = {0, 0};
    long count = SPECIAL_PAIR_COUNT + sample_count(600);
    for (long index = 0; index < count; index++) {
        complex_sample(about->function, bits, index, &z, &unused);
        bool moderate = is_moderate(z.x) && is_moderate(z.y);
        if (!moderate && !about->by_glibc) continue;
        reference exact = moderate ? through_mpc(about, z) : about->by_glibc(reference_of(z.x, z.y));
        double error = error_in_ulps(bits, about->function->call(bits, z, z), exact, about->scale,
                                     signs_are_fixed(about, z, exact));
        if (error > worst) worst = error, worst_z = z;
    }
    complex_f64 found = about->function->call(bits, worst_z, worst_z);
    if (sample_count(0)) printf("complex %-6s f%d %.2f ulp\n", about->function->name, bits, worst);
    EXPECT_THAT(worst <= about->bound, "complex_%s_f%d(%a, %a) is (%a, %a), which is off by %.2f ulp",
                about->function->name, bits, worst_z.x, worst_z.y, found.x, found.y, worst);
}

#define CLAIM(name, ulps, ...)                                           \
    TEST(complex_##name##_is_within_##ulps##_ulp) {                      \
        const claim about = {&native_complex_##name, ulps, __VA_ARGS__}; \
        check_samples(&about, 32);                                       \
        check_samples(&about, 64);                                       \
    }
#define STANDARD(name, ulps) CLAIM(name, ulps, EACH_PART, c##name##l, mpc_##name)

/* clang-format off */
STANDARD(sqrt, 4)  STANDARD(exp, 6)   STANDARD(log, 6)   STANDARD(log10, 6)
STANDARD(sin, 6)   STANDARD(cos, 6)   STANDARD(tan, 10)  STANDARD(sinh, 6)  STANDARD(cosh, 6)  STANDARD(tanh, 10)
STANDARD(asin, 8)  STANDARD(acos, 8)  STANDARD(atan, 8)  STANDARD(asinh, 8) STANDARD(acosh, 8) STANDARD(atanh, 8)
CLAIM(log2, 6, EACH_PART, NULL, composed_log2)
CLAIM(sign, 4, EACH_PART, NULL, composed_sign)
CLAIM(log1p, 6, LARGER_PART, NULL, composed_log1p)
CLAIM(exp2, 6, LARGER_PART, NULL, composed_exp2)
CLAIM(expm1, 6, LARGER_PART, NULL, composed_expm1)
    /* clang-format on */

    static bool is_finite_and_not_zero(complex_f64 z) {
    return isfinite(z.x) && isfinite(z.y) && (z.x != 0 || z.y != 0);
}

static bool fits(int bits, reference z) { return isfinite(rounded_to(bits, 2 * (double)cabsl(z))); }

TEST(division_is_within_4_ulp_of_the_larger_part_whenever_the_quotient_fits) {
    for (int bits = 32; bits <= 64; bits += 32)
        for (long index = 0; index < SPECIAL_PAIR_COUNT + sample_count(20000); index++) {
            complex_f64 a, b;
            complex_sample(&native_complex_divide, bits, index, &a, &b);
            reference exact = reference_of(a.x, a.y) / reference_of(b.x, b.y);
            if (!is_finite_and_not_zero(a) || !is_finite_and_not_zero(b) || !fits(bits, exact)) continue;
            double error =
                error_in_ulps(bits, native_complex_divide.call(bits, a, b), exact, LARGER_PART, false);
            EXPECT_THAT(error <= 4, "(%a, %a) / (%a, %a) in f%d is off by %.2f ulp", a.x, a.y, b.x, b.y, bits,
                        error);
        }
}

TEST(the_error_of_a_power_grows_only_with_the_size_of_its_logarithm) {
    for (int bits = 32; bits <= 64; bits += 32)
        for (long index = 0; index < sample_count(5000); index++) {
            complex_f64 a, b;
            complex_sample(&native_complex_pow, bits, SPECIAL_PAIR_COUNT + index, &a, &b);
            reference base = reference_of(a.x, a.y), exponent = reference_of(b.x, b.y);
            double growth = (double)cabsl(exponent * clogl(base));
            if (!(growth < 80)) continue;
            complex_f64 found = native_complex_pow.call(bits, a, b);
            double error = error_in_ulps(bits, found, cpowl(base, exponent), LARGER_PART, false);
            double allowed = 6 * (1 + growth) + (b.y == 0 && fabs(b.x) < 100 ? fabs(b.x) : 0);
            EXPECT_THAT(error <= allowed, "(%a, %a) ** (%a, %a) in f%d is off by %.2f ulp", a.x, a.y, b.x,
                        b.y, bits, error);
        }
}

#endif
