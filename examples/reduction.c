/* A sum in three steps: each thread adds a share of the elements, each group halves its threads' sums until
 * one is left, and the array library adds those up. */
#include <kiln.h>
#include <stdio.h>

#define GROUP 256

/* clang-format off */
KILN_KERNELS(summing,
    static void reduction(long n, long groups, const float x[n], float sums[groups]) {
        KILN_SHARED float part[GROUP];
        long t = kiln_local_id(0);
        float sum = 0;
        for (long i = kiln_global_id(0); i < n; i += groups * GROUP) sum += x[i];
        part[t] = sum;
        for (int half = GROUP / 2; half > 0; half /= 2) {
            kiln_barrier();
            if (t < half) part[t] += part[t + half];
        }
        if (t == 0) sums[kiln_group_id(0)] = part[0];
    })
/* clang-format on */

int main(void) {
    KILN_SCOPE;
    const long n = 100000, groups = 8;
    kiln_rng rng = kiln_rng_seed(1);
    kiln_array *x = kiln_random_uniform(&rng, KILN_SHAPE(n), KILN_F32);
    kiln_array *sums = kiln_empty(KILN_SHAPE(groups), KILN_F32);

    double error;
    if (kiln_launch(summing, "reduction", kiln_grouped(KILN_GRID(groups * GROUP), KILN_GRID(GROUP)), x,
                    sums) ||
        kiln_get_f64(kiln_expr("abs(sum(sums) / sum(x) - 1)", sums, x), &error)) {
        fprintf(stderr, "%s\n", kiln_error_text());
        return 1;
    }
    printf("the total differs from sum(x) by %.1e\n", error);
    return error < 1e-5 ? 0 : 1;
}
