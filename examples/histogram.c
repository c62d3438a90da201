/* A histogram of bytes. Each group counts in shared memory, where atomics are cheap, and adds its counts to
 * the total once. */
#include <kiln.h>
#include <stdio.h>

#define BINS 256

/* clang-format off */
KILN_KERNELS(counting,
    static void histogram(long n, const unsigned char bytes[n], unsigned counts[BINS]) {
        KILN_SHARED unsigned own[BINS];
        long bin = kiln_local_id(0), threads = kiln_group_count(0) * kiln_group_size(0);
        own[bin] = 0;
        kiln_barrier();
        for (long i = kiln_global_id(0); i < n; i += threads) kiln_atomic_add(&own[bytes[i]], 1);
        kiln_barrier();
        kiln_atomic_add(&counts[bin], own[bin]);
    })
/* clang-format on */

int main(void) {
    KILN_SCOPE;
    const long n = 100000, groups = 8;
    kiln_rng rng = kiln_rng_seed(1);
    kiln_array *bytes = kiln_random_integers(&rng, 0, BINS, KILN_SHAPE(n), KILN_U8);
    kiln_array *counts = kiln_zeros(KILN_SHAPE(BINS), KILN_U32);

    int64_t wrong;
    if (kiln_launch(counting, "histogram", kiln_grouped(KILN_GRID(groups * BINS), KILN_GRID(BINS)), bytes,
                    counts) ||
        kiln_get_i64(kiln_expr("sum(counts != bincount(bytes, minlength=$3))", counts, bytes, BINS),
                     &wrong)) {
        fprintf(stderr, "%s\n", kiln_error_text());
        return 1;
    }
    printf("%d of %d bins differ from bincount's\n", (int)wrong, BINS);
    return wrong == 0 ? 0 : 1;
}
