/* A matrix product in tiles: each group stages a square of both operands in shared memory, so that an element
 * is fetched once for TILE uses. */
#include <kiln.h>
#include <stdio.h>

#define TILE 16

/* clang-format off */
KILN_KERNELS(tiled,
    static void matmul(long n, long k, long m, const float a[n][k], const float b[k][m], float c[n][m]) {
        KILN_SHARED float a_tile[TILE][TILE], b_tile[TILE][TILE];
        long i = kiln_global_id(0), j = kiln_global_id(1), y = kiln_local_id(0), x = kiln_local_id(1);
        float sum = 0;
        for (long start = 0; start < k; start += TILE) {
            a_tile[y][x] = i < n && start + x < k ? a[i][start + x] : 0;
            b_tile[y][x] = start + y < k && j < m ? b[start + y][j] : 0;
            kiln_barrier();
            for (int t = 0; t < TILE; t++) sum += a_tile[y][t] * b_tile[t][x];
            kiln_barrier();
        }
        if (i < n && j < m) c[i][j] = sum;
    })
/* clang-format on */

int main(void) {
    KILN_SCOPE;
    enum { N = 50, K = 70, M = 90 };
    kiln_rng rng = kiln_rng_seed(1);
    kiln_array *a = kiln_random_uniform(&rng, KILN_SHAPE(N, K), KILN_F32);
    kiln_array *b = kiln_random_uniform(&rng, KILN_SHAPE(K, M), KILN_F32);
    kiln_array *c = kiln_empty(KILN_SHAPE(N, M), KILN_F32);

    double error;
    if (kiln_launch(tiled, "matmul", kiln_grouped(KILN_GRID(N, M), KILN_GRID(TILE, TILE)), a, b, c) ||
        kiln_get_f64(kiln_expr("max(abs(c / (a @ b) - 1))", a, b, c), &error)) {
        fprintf(stderr, "%s\n", kiln_error_text());
        return 1;
    }
    printf("the product differs from a @ b by at most %.1e\n", error);
    return error < 1e-5 ? 0 : 1;
}
