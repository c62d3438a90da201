/* The random streams: Philox's known answers, and each distribution's goodness of fit. The seeds are fixed,
 * and a correct generator would fail any one check about once in a million seeds. */
#include "samples.h"
#include "support/test.h"

#include <math.h>

enum { SEED = 2011, CELL_COUNT = 64 };

TEST(philox_gives_the_known_answers_of_random123) {
    static const struct {
        uint64_t seed, draw, block;
        uint32_t words[4];
    } rows[] = {
        {0, 0, 0, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
        {UINT64_MAX, UINT64_MAX, UINT64_MAX, {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
        {0x299f31d0a4093822,
         0x0370734413198a2e,
         0x85a308d3243f6a88,
         {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
    };
    for (int i = 0; i < 3; i++)
        for (uint32_t word = 0; word < 4; word++) {
            uint64_t pair = random_bits_u64(rows[i].seed, rows[i].draw, rows[i].block, word / 2);
            EXPECT(random_bits_u32(rows[i].seed, rows[i].draw, rows[i].block, word) == rows[i].words[word]);
            EXPECT((uint32_t)(pair >> word % 2 * 32) == rows[i].words[word]);
        }
}

TEST(a_uniform_number_is_the_top_bits_of_its_word) {
    EXPECT(random_uniform_f32(0, 0, 0, 1) == 0xe169c5p-24f);
    EXPECT(random_uniform_f64(0, 0, 0, 0) == (double)(0xe169c58d6627e8d5 >> 11) * 0x1p-53);
}

/* Element `i` of a draw, put through its distribution function, which makes it uniform in [0, 1]. */
typedef double (*quantile_of)(int bits, uint64_t i, double parameter);

#define ELEMENT(name, bits, i)                                     \
    ((bits) == 32 ? random_##name##_f32(SEED, 0, (i) / 4, (i) % 4) \
                  : random_##name##_f64(SEED, 0, (i) / 2, (i) % 2))

static double uniform_quantile(int bits, uint64_t i, double unused) {
    return (void)unused, ELEMENT(uniform, bits, i);
}
static double normal_distribution(double x) { return erfc(-x * M_SQRT1_2) / 2; }
static double normal_quantile(int bits, uint64_t i, double unused) {
    return (void)unused, normal_distribution(ELEMENT(normal, bits, i));
}
static double exponential_quantile(int bits, uint64_t i, double unused) {
    return (void)unused, -expm1(-ELEMENT(exponential, bits, i));
}

/* The regularised incomplete gamma function: its series, or for a large shape Wilson and Hilferty's form. */
static double gamma_distribution(double shape, double x) {
    if (shape > 500) return normal_distribution((cbrt(x / shape) - 1 + 1 / (9 * shape)) * 3 * sqrt(shape));
    double sum = 0, term = 1;
    for (int k = 1; term > 1e-10 * sum; k++) {
        sum += term;
        term *= x / (shape + k);
    }
    return sum * exp(shape * log(x) - x - lgamma(shape + 1));
}

static double gamma_quantile(int bits, uint64_t i, double shape) {
    return gamma_distribution(shape, bits == 32 ? random_gamma_f32(SEED, 0, i, (float)shape)
                                                : random_gamma_f64(SEED, 0, i, shape));
}

/* A whole number is spread evenly over its step of the distribution function. */
static double within_step(uint64_t i, double below, double above) {
    return below + (above - below) * random_uniform_f64(SEED, 1, i, 0);
}

static double poisson_quantile(int bits, uint64_t i, double mean) {
    double count = (double)random_poisson_i64(SEED, (uint64_t)bits, i, mean);
    return within_step(i, count == 0 ? 0 : 1 - gamma_distribution(count, mean),
                       1 - gamma_distribution(count + 1, mean));
}

/* The residue modulo 3 shows the bias that skipping rejection has at a bound of 3 * 2^62. */
static double below_quantile(int bits, uint64_t i, double bound) {
    uint64_t value = random_below_u64(SEED, (uint64_t)bits, i, (uint64_t)bound);
    if (value >= (uint64_t)bound) return NAN;
    uint64_t third = value / 3;
    return ((double)(value % 3) + within_step(i, (double)third, (double)(third + 1)) / (bound / 3)) / 3;
}

static int cell_of(double quantile, int cells) { return (int)fmin(quantile * cells, cells - 1); }

/* Chi-squared with 63 degrees of freedom lies between these bounds. */
static void expect_even(const long *cells, long total, const char *what, int bits, double parameter) {
    double expected = (double)total / CELL_COUNT, statistic = 0;
    for (int i = 0; i < CELL_COUNT; i++) statistic += pow((double)cells[i] - expected, 2) / expected;
    EXPECT_THAT(statistic > 22 && statistic < 135, "%s with parameter %g in f%d: chi-squared is %.1f", what,
                parameter, bits, statistic);
}

/* Checks single values on 64 cells, and pairs of neighbours on 8 by 8 cells. */
static void expect_fit(quantile_of quantile, double parameter, long usual_count) {
    for (int bits = 32; bits <= 64; bits += 32) {
        long values[CELL_COUNT] = {0}, pairs[CELL_COUNT] = {0}, count = sample_count(usual_count) / 2 * 2;
        for (uint64_t i = 0; i < (uint64_t)count; i += 2) {
            double first = quantile(bits, i, parameter), second = quantile(bits, i + 1, parameter);
            EXPECT_THAT(first > -1e-9 && second > -1e-9, "element %d or the next is out of range", (int)i);
            values[cell_of(first, CELL_COUNT)]++;
            values[cell_of(second, CELL_COUNT)]++;
            pairs[8 * cell_of(first, 8) + cell_of(second, 8)]++;
        }
        expect_even(values, count, "values", bits, parameter);
        expect_even(pairs, count / 2, "pairs", bits, parameter);
    }
}

TEST(uniform_numbers_fit_and_neighbours_are_independent) { expect_fit(uniform_quantile, 0, 200000); }
TEST(normal_numbers_fit_and_neighbours_are_independent) { expect_fit(normal_quantile, 0, 200000); }
TEST(exponential_numbers_fit_and_neighbours_are_independent) { expect_fit(exponential_quantile, 0, 200000); }

TEST(gamma_numbers_fit_for_small_and_large_shapes) {
    const double shapes[] = {0.125, 0.875, 1, 2.5, 30, 1e6};
    for (int i = 0; i < 6; i++) expect_fit(gamma_quantile, shapes[i], 20000);
}

TEST(poisson_numbers_fit_for_small_and_large_means) {
    const double means[] = {0.01, 3, 9.99, 10, 47.5, 1e5, 1e15};
    for (int i = 0; i < 7; i++) expect_fit(poisson_quantile, means[i], 15000);
}

TEST(bounded_integers_are_unbiased) {
    expect_fit(below_quantile, 6, 20000);
    expect_fit(below_quantile, 3 * 0x1p62, 20000);
}

TEST(the_extreme_bounds_give_zero_and_all_64_bits) {
    EXPECT(random_below_u64(SEED, 0, 5, 1) == 0);
    EXPECT(random_below_u64(SEED, 0, 5, 0) == random_bits_u64(SEED, 0, 5, 0));
}

TEST(normal_numbers_in_f32_reach_beyond_six_sigma) {
    /* A search found this block, whose first word is small. */
    const uint64_t block = 2158564;
    double radius = sqrt(-2 * log((random_bits_u32(SEED, 0, block, 0) + 0.5) * 0x1p-32));
    EXPECT(radius > 6);
    double x = random_normal_f32(SEED, 0, block, 0), y = random_normal_f32(SEED, 0, block, 1);
    EXPECT(fabs(hypot(x, y) - radius) < 2e-6);
}

TEST(parameters_outside_a_distribution_give_stated_values) {
    EXPECT(random_gamma_f32(SEED, 0, 0, 0) == 0 && isinf(random_gamma_f64(SEED, 0, 0, INFINITY)));
    EXPECT(isnan(random_gamma_f32(SEED, 0, 0, -1)) && isnan(random_gamma_f64(SEED, 0, 0, NAN)));
    EXPECT(random_poisson_i64(SEED, 0, 0, 0) == 0 && random_poisson_i64(SEED, 0, 0, -1) == 0);
    EXPECT(random_poisson_i64(SEED, 0, 0, NAN) == 0 && random_poisson_i64(SEED, 0, 0, INFINITY) == INT64_MAX);
}
