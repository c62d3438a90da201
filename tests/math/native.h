/* The device library as the host compiler builds it, with each function callable at either precision. */
#ifndef KILN_TESTS_MATH_NATIVE_H
#define KILN_TESTS_MATH_NATIVE_H

#include <stdint.h>

/* clang-format off */
/* name, operand count, the size of operand up to which it does something of interest in f32 and in f64 */
#define PUBLIC_REAL_FUNCTIONS(X) \
    X(sin, 1, 7e4, 5e9)  X(cos, 1, 7e4, 5e9)  X(tan, 1, 7e4, 5e9)   X(asin, 1, 1, 1)      X(acos, 1, 1, 1) \
    X(atan, 1, 9, 9)      X(atan2, 2, 9, 9)     X(sinh, 1, 90, 711)    X(cosh, 1, 90, 711)   X(tanh, 1, 10, 20) \
    X(asinh, 1, 9, 9)     X(acosh, 1, 9, 9)     X(atanh, 1, 1, 1)      X(exp, 1, 105, 746)   X(exp2, 1, 151, 1076) \
    X(expm1, 1, 90, 711)  X(log, 1, 9, 9)       X(log2, 1, 9, 9)       X(log10, 1, 9, 9)     X(log1p, 1, 9, 9) \
    X(pow, 2, 40, 200)    X(cbrt, 1, 9, 9)      X(hypot, 2, 9, 9)      X(erf, 1, 4, 6)       X(erfc, 1, 11, 28) \
    X(erfinv, 1, 1, 1)    X(lgamma, 1, 20, 20)  X(tgamma, 1, 45, 190)  X(nextafter, 2, 9, 9) \
    X(logaddexp, 2, 99, 740)                    X(remainder, 2, 99, 99) \
    X(floor_divide, 2, 99, 99)
/* Arrays reach fmod only through remainder and floor_divide. */
#define REAL_FUNCTIONS(X) PUBLIC_REAL_FUNCTIONS(X) X(fmod, 2, 99, 99)

/* name, operand count */
#define COMPLEX_FUNCTIONS(X) \
    X(divide, 2) X(pow, 2)  X(sign, 1)  X(sqrt, 1) X(exp, 1)  X(exp2, 1)  X(expm1, 1) X(log, 1) \
    X(log1p, 1)  X(log2, 1) X(log10, 1) X(sin, 1)  X(cos, 1)  X(tan, 1)   X(sinh, 1)  X(cosh, 1) \
    X(tanh, 1)   X(asin, 1) X(acos, 1)  X(atan, 1) X(asinh, 1) X(acosh, 1) X(atanh, 1)
/* clang-format on */

typedef struct {
    float x, y;
} complex_f32;
typedef struct {
    double x, y;
} complex_f64;

/* `bits` is 32 or 64. A function of one operand ignores the second. */
typedef struct {
    const char *name;
    int operand_count;
    double reach_f32, reach_f64;
    double (*call)(int bits, double a, double b);
} real_function;

typedef struct {
    const char *name;
    int operand_count;
    complex_f64 (*call)(int bits, complex_f64 a, complex_f64 b);
} complex_function;

#define DECLARE_REAL(name, ...) extern const real_function native_##name;
#define DECLARE_COMPLEX(name, ...) extern const complex_function native_complex_##name;
REAL_FUNCTIONS(DECLARE_REAL)
COMPLEX_FUNCTIONS(DECLARE_COMPLEX)

int32_t pow_i32(int32_t base, int32_t exponent);
int64_t pow_i64(int64_t base, int64_t exponent);
uint32_t pow_u32(uint32_t base, uint32_t exponent);
uint64_t pow_u64(uint64_t base, uint64_t exponent);

uint32_t random_bits_u32(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word);
uint64_t random_bits_u64(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word);
float random_uniform_f32(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word);
double random_uniform_f64(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word);
float random_normal_f32(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word);
double random_normal_f64(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word);
float random_exponential_f32(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word);
double random_exponential_f64(uint64_t seed, uint64_t draw, uint64_t block, uint32_t word);
uint64_t random_below_u64(uint64_t seed, uint64_t draw, uint64_t element, uint64_t bound);
float random_gamma_f32(uint64_t seed, uint64_t draw, uint64_t element, float shape);
double random_gamma_f64(uint64_t seed, uint64_t draw, uint64_t element, double shape);
int64_t random_poisson_i64(uint64_t seed, uint64_t draw, uint64_t element, double mean);

#endif
