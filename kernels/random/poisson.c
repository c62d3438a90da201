/* Poisson numbers. */
#define PRECISION 64
#include "math/gamma.h"
#include "random/uniform.h"

/* Walks up the distribution. Rounding can leave a sliver beyond the last term, which ends the walk too. */
static int64_t poisson_by_inversion(double uniform, double mean) {
    int64_t count = 0;
    for (double mass = real_exp(-mean); uniform >= mass && mass > 0x1p-64; mass *= mean / (double)count) {
        uniform -= mass;
        count++;
    }
    return count;
}

/* The three terms grow as mean log(mean) and nearly cancel, so they need the extra precision. */
static double log_poisson_mass(double count, double mean) {
    double_word log_mean = log_of_wide(wide(mean, 0));
    double_word weight = wide_add(wide_scale(log_mean, count), wide(-mean, 0));
    if (count == 0) return narrow(weight);
    double_word log_factorial = wide_add(wide_log_gamma(count), log_of_wide(wide(count, 0)));
    return narrow(wide_subtract(weight, log_factorial));
}

/* The algorithm PTRS and its constants, for a mean of at least 10, from Hoermann, "The transformed rejection
 * method for generating Poisson random variables" (1993). */
static int64_t poisson_by_rejection(uint64_t seed, uint64_t draw, uint64_t element, double mean) {
    double width = 0.931 + 2.53 * sqrt(mean), tails = -0.059 + 0.02483 * width;
    double hat_area = 1.1239 + 1.1328 / (width - 3.4), squeeze = 0.9277 - 3.6224 / (width - 2);
    for (uint32_t attempt = 0;; attempt++) {
        philox_block bits = element_block(seed, draw, element, attempt);
        double position = uniform_from(block_word(bits, 0)) - 0.5, margin = 0.5 - fabs(position);
        double height = positive_uniform_from(block_word(bits, 1));
        double count = floor((2 * tails / margin + width) * position + mean + 0.43);
        if (margin >= 0.07 && height <= squeeze) return (int64_t)count;
        if (count < 0 || count >= 0x1p63 || (margin < 0.013 && height > margin)) continue;
        double hat = hat_area / (tails / (margin * margin) + width);
        if (real_log(height * hat) <= log_poisson_mass(count, mean)) return (int64_t)count;
    }
}

/* A mean that is negative or NaN gives 0, and one too large for the result gives the largest integer. */
int64_t random_poisson_i64(uint64_t seed, uint64_t draw, uint64_t element, double mean) {
    if (!(mean > 0)) return 0;
    if (mean > 9.2e18) return INT64_MAX;
    if (mean >= 10) return poisson_by_rejection(seed, draw, element, mean);
    return poisson_by_inversion(random_uniform(seed, draw, element, 0), mean);
}
