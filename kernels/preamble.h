/* What a user's kernels have beside the builtins. A text may define any of these functions again. */
#include "builtins.h"

#ifdef __KILN__

/* What the host's headers leave in quoted text. */
#define __printf_chk(level, ...) printf(__VA_ARGS__)
#define __builtin_expect(value, expected) (value)
#define __builtin_fpclassify(nan, infinite, normal, subnormal, zero, x) fpclassify(x)
#define __builtin_isgreater isgreater
#define __builtin_isgreaterequal isgreaterequal
#define __builtin_isless isless
#define __builtin_islessequal islessequal
#define __builtin_islessgreater islessgreater
#define __builtin_isunordered isunordered
#define __null NULL

#define kiln_subgroup_any(condition) (kiln_ballot(condition) != 0)
#define kiln_subgroup_all(condition) (kiln_ballot(!(condition)) == 0)

/* ---- Random numbers ---- */

uint64_t random_bits_u64(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word);
double random_uniform_f64(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word);
float random_uniform_f32(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word);
double random_normal_f64(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word);
float random_normal_f32(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word);

/* A generator counts its draws up from 0, so the last is free for kernels. */
#define KILN_DRAW_(type, name, source) \
    static type name(uint64_t seed, uint64_t counter) { return source(seed, UINT64_MAX, counter, 0); }
KILN_DRAW_(uint64_t, kiln_draw_bits, random_bits_u64)
KILN_DRAW_(double, kiln_draw_uniform, random_uniform_f64)
KILN_DRAW_(float, kiln_draw_uniformf, random_uniform_f32)
KILN_DRAW_(double, kiln_draw_normal, random_normal_f64)
KILN_DRAW_(float, kiln_draw_normalf, random_normal_f32)

/* ---- <math.h> ---- */

#define M_LOG2E 0x1.71547652b82fep0
#define M_LOG10E 0x1.bcb7b1526e50ep-2
#define M_LN10 0x1.26bb1bbb55516p1
#define M_PI_2 0x1.921fb54442d18p0
#define M_PI_4 0x1.921fb54442d18p-1
#define M_1_PI 0x1.45f306dc9c883p-2
#define M_2_PI 0x1.45f306dc9c883p-1
#define M_2_SQRTPI 0x1.20dd750429b6dp0
#define M_SQRT1_2 0x1.6a09e667f3bcdp-1

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4

static int isgreater(double x, double y) { return x > y; }
static int isgreaterequal(double x, double y) { return x >= y; }
static int isless(double x, double y) { return x < y; }
static int islessequal(double x, double y) { return x <= y; }
static int islessgreater(double x, double y) { return x < y || x > y; }
static int isunordered(double x, double y) { return isnan(x) || isnan(y); }

static double kiln_power_of_two_(int exponent) {
    return kiln_f64_from_bits((uint64_t)(exponent + 1023) << 52);
}

/* Both products are exact, and unlike new bits they have a derivative. */
static double frexp(double x, int *exponent) {
    bool is_subnormal = fabs(x) < DBL_MIN, is_plain = x != 0 && isfinite(x);
    uint64_t bits = kiln_f64_bits(is_subnormal ? x * 0x1p54 : x);
    int own = *exponent = is_plain ? (int)(bits >> 52 & 0x7ff) - (is_subnormal ? 1022 + 54 : 1022) : 0;
    return x * kiln_power_of_two_(-own / 2) * kiln_power_of_two_(own / 2 - own);
}
static float frexpf(float x, int *exponent) { return (float)frexp(x, exponent); }

/* The first product is exact, so the result is rounded once. */
static double ldexp(double x, int exponent) {
    int own;
    double fraction = frexp(x, &own);
    int total = (int)max(min((long)own + exponent, 2000), -2000);
    return fraction * kiln_power_of_two_(total / 2) * kiln_power_of_two_(total - total / 2);
}
static float ldexpf(float x, int exponent) {
    return (float)(x * kiln_power_of_two_(max(min(exponent, 400), -400)));
}

static double logb(double x) {
    int exponent;
    frexp(x, &exponent);
    return x == 0 ? -HUGE_VAL : isfinite(x) ? exponent - 1 : fabs(x);
}
static float logbf(float x) { return (float)logb(x); }

/* Long division finds the quotient's last three bits, and each subtraction is exact. */
static double remquo(double x, double y, int *quotient) {
    double divisor = fabs(y), rest = fmod(fabs(x), 8 * divisor);
    int count = 0;
    for (int bit = 4; bit; bit /= 2)
        if (rest >= bit * divisor) rest -= bit * divisor, count += bit;
    if (rest > divisor - rest || (rest == divisor - rest && count % 2)) rest -= divisor, count++;
    *quotient = signbit(x) == signbit(y) ? count : -count;
    return signbit(x) ? -rest : rest;
}
static float remquof(float x, float y, int *quotient) { return (float)remquo(x, y, quotient); }

#define KILN_REAL_FUNCTIONS_(real, f)                                             \
    static real scalbn##f(real x, int exponent) { return ldexp##f(x, exponent); } \
    static real modf##f(real x, real *whole) {                                    \
        *whole = trunc##f(x);                                                     \
        return copysign##f(isinf(x) ? 0 : x - *whole, x);                         \
    }                                                                             \
    static long lrint##f(real x) { return (long)rint##f(x); }                     \
    static long llrint##f(real x) { return (long)rint##f(x); }                    \
    static long lround##f(real x) { return (long)round##f(x); }                   \
    static long llround##f(real x) { return (long)round##f(x); }                  \
    static real fdim##f(real x, real y) { return x <= y ? 0 : x - y; }            \
    static int ilogb##f(real x) { return isnan(x) ? INT_MIN : (int)logb(x); }     \
    static real remainder##f(real x, real y) {                                    \
        int quotient;                                                             \
        return remquo##f(x, y, &quotient);                                        \
    }                                                                             \
    static real rsqrt##f(real x) { return 1 / sqrt##f(x); }                       \
    static void sincos##f(real x, real *sine, real *cosine) {                     \
        *sine = sin##f(x);                                                        \
        *cosine = cos##f(x);                                                      \
    }
KILN_REAL_FUNCTIONS_(double, )
KILN_REAL_FUNCTIONS_(float, f)

/* ---- <complex.h> ---- */

#define KILN_COMPLEX_FUNCTION_(name)                                                      \
    double _Complex complex_##name##_f64(double _Complex z);                              \
    float _Complex complex_##name##_f32(float _Complex z);                                \
    static double _Complex c##name(double _Complex z) { return complex_##name##_f64(z); } \
    static float _Complex c##name##f(float _Complex z) { return complex_##name##_f32(z); }
/* clang-format off */
KILN_COMPLEX_FUNCTION_(exp)   KILN_COMPLEX_FUNCTION_(log)   KILN_COMPLEX_FUNCTION_(sqrt)
KILN_COMPLEX_FUNCTION_(sin)   KILN_COMPLEX_FUNCTION_(cos)   KILN_COMPLEX_FUNCTION_(tan)
KILN_COMPLEX_FUNCTION_(sinh)  KILN_COMPLEX_FUNCTION_(cosh)  KILN_COMPLEX_FUNCTION_(tanh)
KILN_COMPLEX_FUNCTION_(asin)  KILN_COMPLEX_FUNCTION_(acos)  KILN_COMPLEX_FUNCTION_(atan)
KILN_COMPLEX_FUNCTION_(asinh) KILN_COMPLEX_FUNCTION_(acosh) KILN_COMPLEX_FUNCTION_(atanh)
double _Complex complex_pow_f64(double _Complex base, double _Complex exponent);
/* clang-format on */
float _Complex complex_pow_f32(float _Complex base, float _Complex exponent);
static double _Complex cpow(double _Complex z, double _Complex w) { return complex_pow_f64(z, w); }
static float _Complex cpowf(float _Complex z, float _Complex w) { return complex_pow_f32(z, w); }

#endif
