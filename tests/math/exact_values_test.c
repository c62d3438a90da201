/* Results that must be exact. The tables are NumPy 2's results, or the array API standard's where they say
 * so. */
#include "samples.h"
#include "support/test.h"

#include <math.h>

#define INF INFINITY
#define EACH(row, table) for (size_t row = 0; (row) < sizeof(table) / sizeof *(table); (row)++)

static void expect_real(const real_function *function, double a, double b, double expected) {
    for (int bits = 32; bits <= 64; bits += 32) {
        if (!same_value(rounded_to(bits, expected), expected) || !same_value(rounded_to(bits, a), a))
            continue;
        double found = function->call(bits, a, b);
        EXPECT_THAT(same_value(found, expected), "%s_f%d(%g, %g) is %a, not %a", function->name, bits, a, b,
                    found, expected);
    }
}

static void expect_complex(const complex_function *function, complex_f64 a, complex_f64 b,
                           complex_f64 expected) {
    for (int bits = 32; bits <= 64; bits += 32) {
        complex_f64 found = function->call(bits, a, b);
        EXPECT_THAT(same_value(found.x, expected.x) && same_value(found.y, expected.y),
                    "complex_%s_f%d((%g, %g), (%g, %g)) is (%g, %g)", function->name, bits, a.x, a.y, b.x,
                    b.y, found.x, found.y);
    }
}

TEST(floor_divide_and_remainder_match_numpy_and_the_standard) {
    /* a, b, a // b, a % b. The quotients of infinite operands are the array API standard's. */
    static const double rows[][4] = {
        {7, 2, 3, 1},         {-7, 2, -4, 1},        {7, -2, -4, -1},      {-7, -2, 3, -1},
        {6, -3, -2, -0.0},    {-6, 3, -2, 0},        {0, -3, -0.0, -0.0},  {-0.0, 3, -0.0, 0},
        {-0.0, -3, 0, -0.0},  {1, 4, 0, 1},          {-1, 4, -1, 3},       {-1, -4, 0, -1},
        {5.5, 0.25, 22, 0},   {1, 0, INF, NAN},      {-1, 0, -INF, NAN},   {1, -0.0, -INF, NAN},
        {0, 0, NAN, NAN},     {INF, 2, INF, NAN},    {INF, INF, NAN, NAN}, {1, INF, 0, 1},
        {-1, INF, -0.0, INF}, {1, -INF, -0.0, -INF}, {-1, -INF, 0, -1},    {-0.0, INF, -0.0, 0},
        {NAN, 1, NAN, NAN},   {1, NAN, NAN, NAN},
    };
    EACH(row, rows) {
        expect_real(&native_floor_divide, rows[row][0], rows[row][1], rows[row][2]);
        expect_real(&native_remainder, rows[row][0], rows[row][1], rows[row][3]);
    }
    EXPECT(native_floor_divide.call(64, 1, 0.1) == 9 && native_floor_divide.call(32, 1, 0.1) == 9);
}

TEST(nextafter_matches_the_host) {
    for (int bits = 32; bits <= 64; bits += 32)
        for (long index = 0; index < 5000; index++) {
            double a, b;
            real_sample(&native_nextafter, bits, index, &a, &b);
            double expected = bits == 32 ? nextafterf((float)a, (float)b) : nextafter(a, b);
            EXPECT_THAT(same_value(native_nextafter.call(bits, a, b), expected), "f%d: %a towards %a", bits,
                        a, b);
        }
}

TEST(whole_powers_roots_and_logarithms_are_exact) {
    for (int base = 2; base <= 300; base++) {
        for (int64_t exponent = 0, whole = 1; whole < INT64_C(1) << 53; exponent++, whole *= base) {
            double power = (double)whole;
            expect_real(&native_pow, base, (double)exponent, power);
            if (base == 2) expect_real(&native_exp2, (double)exponent, 0, power);
            if (base == 2) expect_real(&native_log2, power, 0, (double)exponent);
            if (base == 10) expect_real(&native_log10, power, 0, (double)exponent);
        }
        expect_real(&native_cbrt, -base * base * base, 0, -base);
        expect_real(&native_pow, base * base, 0.5, base);
        expect_real(&native_hypot, 3 * base, 4 * base, 5 * base);
    }
}

TEST(gamma_gives_exact_factorials) {
    double factorial = 1;
    for (int n = 1; n <= 23; n++) {
        expect_real(&native_tgamma, n, 0, factorial);
        factorial *= n;
    }
}

TEST(integer_powers_wrap) {
    /* Python: 3**100 and (-7)**33, modulo 2**32 and 2**64. */
    EXPECT(pow_u32(3, 100) == 3476558801u && pow_u64(3, 100) == 15462121228172006353u);
    EXPECT(pow_i32(-7, 33) == -100179207 && pow_i64(-7, 33) == -5883222197588761863);
    EXPECT(pow_u32(0, 0) == 1 && pow_u64(2, 64) == 0 && pow_u64(UINT64_MAX, UINT64_MAX) == UINT64_MAX);
}

TEST(negative_integer_exponents_truncate) {
    EXPECT(pow_i32(2, -1) == 0 && pow_i32(0, -1) == 0 && pow_i32(1, -5) == 1 && pow_i32(-1, -5) == -1);
    EXPECT(pow_i64(-3, -2) == 0 && pow_i64(-1, INT64_MIN) == 1 && pow_i64(0x100000001, -1) == 0);
}

TEST(complex_division_and_powers_match_numpy_at_zero_and_infinity) {
    static const complex_f64 quotients[][3] = {
        {{1, -2}, {0, 0}, {INF, -INF}}, {{1, 0}, {-0.0, 0}, {INF, NAN}}, {{0, 0}, {0, 0}, {NAN, NAN}},
        {{1, 2}, {INF, 0}, {0, 0}},     {{INF, 0}, {2, 0}, {INF, NAN}},  {{1, 2}, {NAN, 0}, {NAN, NAN}},
        {{3, 4}, {0, 2}, {2, -1.5}},    {{-2, 6}, {2, 2}, {1, 2}},
    };
    static const complex_f64 powers[][3] = {
        {{0, 0}, {0, 0}, {1, 0}},      {{NAN, 1}, {0, 0}, {1, 0}},   {{0, 0}, {2, 1}, {0, 0}},
        {{0, 0}, {-1, 0}, {NAN, NAN}}, {{0, 0}, {0, 1}, {NAN, NAN}}, {{INF, 0}, {1, 0}, {INF, 0}},
        {{1, 2}, {2, 0}, {-3, 4}},     {{1, 2}, {7, 0}, {29, 278}},  {{1, 1}, {-3, 0}, {-0.25, -0.25}},
    };
    EACH(row, quotients)
    expect_complex(&native_complex_divide, quotients[row][0], quotients[row][1], quotients[row][2]);
    EACH(row, powers) expect_complex(&native_complex_pow, powers[row][0], powers[row][1], powers[row][2]);
}

TEST(complex_functions_beyond_c_have_the_special_cases_of_the_array_api_standard) {
    static const struct {
        const complex_function *function;
        complex_f64 z, result;
    } rows[] = {
        {&native_complex_expm1, {-0.0, 0}, {0, 0}},      {&native_complex_expm1, {1, INF}, {NAN, NAN}},
        {&native_complex_expm1, {0, NAN}, {NAN, NAN}},   {&native_complex_expm1, {INF, 0}, {INF, 0}},
        {&native_complex_expm1, {-INF, 4}, {-1, -0.0}},  {&native_complex_expm1, {INF, 2}, {-INF, INF}},
        {&native_complex_expm1, {-INF, INF}, {-1, 0}},   {&native_complex_expm1, {INF, NAN}, {INF, NAN}},
        {&native_complex_expm1, {NAN, 0}, {NAN, 0}},     {&native_complex_expm1, {NAN, 1}, {NAN, NAN}},
        {&native_complex_log1p, {-1, 0}, {-INF, 0}},     {&native_complex_log1p, {0, NAN}, {NAN, NAN}},
        {&native_complex_log1p, {INF, 1}, {INF, 0}},     {&native_complex_log1p, {-INF, NAN}, {INF, NAN}},
        {&native_complex_log1p, {NAN, INF}, {INF, NAN}}, {&native_complex_log1p, {NAN, 1}, {NAN, NAN}},
        {&native_complex_sign, {-0.0, -0.0}, {0, 0}},    {&native_complex_sign, {INF, NAN}, {NAN, NAN}},
        {&native_complex_sign, {NAN, 0}, {NAN, NAN}},    {&native_complex_tanh, {INF, 2}, {1, 0}},
        {&native_complex_log2, {0, 0}, {-INF, 0}},       {&native_complex_exp2, {-INF, INF}, {0, 0}},
    };
    EACH(row, rows) expect_complex(rows[row].function, rows[row].z, rows[row].z, rows[row].result);
}
