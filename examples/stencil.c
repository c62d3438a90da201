/* A step of heat flow in three dimensions: each inner cell moves toward its six neighbours. */
#include <kiln.h>
#include <stdio.h>

/* clang-format off */
KILN_KERNELS(heat,
    static void stencil(long l, long m, long n, const float u[l][m][n], float next[l][m][n], float rate) {
        long i = kiln_global_id(0), j = kiln_global_id(1), k = kiln_global_id(2);
        if (i < 1 || j < 1 || k < 1 || i >= l - 1 || j >= m - 1 || k >= n - 1) return;
        float around = u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k] + u[i][j + 1][k] +
                       u[i][j][k - 1] + u[i][j][k + 1];
        next[i][j][k] = u[i][j][k] + rate * (around - 6 * u[i][j][k]);
    })
/* clang-format on */

int main(void) {
    KILN_SCOPE;
    enum { L = 10, M = 20, N = 30 };
    const float rate = 0.1F;
    kiln_rng rng = kiln_rng_seed(1);
    kiln_array *u = kiln_random_uniform(&rng, KILN_SHAPE(L, M, N), KILN_F32);
    kiln_array *next = kiln_zeros(KILN_SHAPE(L, M, N), KILN_F32);

    /* Kernels and array code round alike, so the same formula gives the same bits. */
    kiln_array *expected = kiln_expr("around = u[:-2, 1:-1, 1:-1] + u[2:, 1:-1, 1:-1] + u[1:-1, :-2, 1:-1]"
                                     " + u[1:-1, 2:, 1:-1] + u[1:-1, 1:-1, :-2] + u[1:-1, 1:-1, 2:];"
                                     "inner = u[1:-1, 1:-1, 1:-1]; inner + rate * (around - 6 * inner)",
                                     u, rate);
    int64_t wrong;
    if (kiln_launch(heat, "stencil", KILN_GRID(L, M, N), u, next, rate) ||
        kiln_get_i64(kiln_expr("sum(next[1:-1, 1:-1, 1:-1] != expected)", next, expected), &wrong)) {
        fprintf(stderr, "%s\n", kiln_error_text());
        return 1;
    }
    printf("%d cells differ from the formula in slices\n", (int)wrong);
    return wrong == 0 ? 0 : 1;
}
