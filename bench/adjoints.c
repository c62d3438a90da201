/* Usage: bench_adjoints [SHRINK]
 * Times kernels against their derivatives, with every floating array given a shadow. Prints a line for each:
 * its name, and the seconds of the kernel and of its forward and reverse derivatives. Each extent is divided
 * by SHRINK, for devices that are not GPUs. */

/* NOLINTBEGIN(bugprone-suspicious-include): what is timed is the examples' own text. */
#define main stencil_main
#include "../examples/stencil.c"
#undef main
#define main matmul_main
#include "../examples/matmul.c"
#undef main
/* NOLINTEND(bugprone-suspicious-include) */

#include "timing.h"

#include <math.h>

/* clang-format off */
KILN_KERNELS(simple,
    static void square(long n, float a[n]) {
        long i = kiln_global_id(0);
        if (i < n) a[i] *= a[i];
    }
    static void gate(long n, const float x[n], const float y[n], float out[n]) {
        long i = kiln_global_id(0);
        if (i < n) out[i] = y[i] / (1 + expf(-x[i]));
    }
    static void scale(long n, float a[n], float by) {
        long i = kiln_global_id(0);
        if (i < n) a[i] *= by;
    }
    static void ring(long n, const float u[n], float next[n]) {
        long i = kiln_global_id(0);
        if (i < n) next[i] = u[i ? i - 1 : n - 1] * u[i < n - 1 ? i + 1 : 0] - u[i];
    }
    static void react(long n, long m, const float u[n][m], float next[n][m]) {
        long i = kiln_global_id(0), j = kiln_global_id(1);
        if (i < 1 || j < 1 || i >= n - 1 || j >= m - 1) return;
        float here = u[i][j], around = u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1];
        next[i][j] = here + 0.1F * (around - 4 * here) + here * (1 - here);
    })
/* clang-format on */

enum { PLAIN, FORWARD, REVERSE, MODES, ROUNDS = 7, MOST_ARGUMENTS = 3 };

typedef struct {
    kiln_module *module;
    const char *name;
    kiln_grid grid;
    size_t count;
    kiln_shape shapes[MOST_ARGUMENTS];
    bool ends_with_constant;
} workload;

/* Every launch has fresh shadows: an adjoint leaves zeros in some, and would skip work for them. */
static kiln_status time_launch(const workload *w, int mode, double *least) {
    KILN_SCOPE;
    static kiln_rng rng;
    kiln_arg args[MOST_ARGUMENTS];
    kiln_array *arrays[MOST_ARGUMENTS] = {0};
    kiln_status status = KILN_OK;
    args[w->count - 1] = KILN_ARG(0.1);
    for (size_t i = 0; i < w->count - w->ends_with_constant && !status; i++) {
        args[i] = KILN_ARG(kiln_random_uniform(&rng, w->shapes[i], KILN_F32));
        arrays[i] = kiln_random_uniform(&rng, w->shapes[i], KILN_F32);
        status = kiln_eval(args[i].as.array, arrays[i]);
    }
    if (!status) status = kiln_synchronize();
    kiln_shadows shadows = {w->count, arrays};
    double begun = now();
    if (!status && mode == PLAIN) status = kiln_launch_n(w->module, w->name, w->grid, w->count, args);
    if (!status && mode != PLAIN)
        status = (mode == FORWARD ? kiln_launch_forward_n : kiln_launch_reverse_n)(
            w->module, w->name, w->grid, shadows, w->count, args);
    if (!status) status = kiln_synchronize();
    *least = fmin(*least, now() - begun);
    return status;
}

static kiln_status compare(const workload *w) {
    double seconds[MODES] = {INFINITY, INFINITY, INFINITY};
    kiln_status status = KILN_OK;
    for (int turn = 0; turn < ROUNDS * MODES && !status; turn++)
        status = time_launch(w, turn % MODES, &seconds[turn % MODES]);
    if (!status) printf("%s %g %g %g\n", w->name, seconds[PLAIN], seconds[FORWARD], seconds[REVERSE]);
    return status;
}

int main(int count, char **words) {
    long shrink = count > 1 ? strtol(words[1], NULL, 10) : 1;
    if (shrink < 1) return fprintf(stderr, "SHRINK must be a positive integer\n"), 2;
    long length = (1L << 27) / shrink / shrink / shrink, side = 8192 / shrink, edge = 512 / shrink,
         rows = 1024 / shrink;
    const kiln_shape row = KILN_SHAPE(length), sheet = KILN_SHAPE(side, side),
                     cube = KILN_SHAPE(edge, edge, edge), matrix = KILN_SHAPE(rows, rows);
    const workload workloads[] = {{simple, "square", KILN_GRID(length), 1, {row}, false},
                                  {simple, "gate", KILN_GRID(length), 3, {row, row, row}, false},
                                  {simple, "scale", KILN_GRID(length), 2, {row, KILN_SCALAR_SHAPE}, false},
                                  {simple, "ring", KILN_GRID(length), 2, {row, row}, false},
                                  {simple, "react", KILN_GRID(side, side), 2, {sheet, sheet}, false},
                                  {heat, "stencil", KILN_GRID(edge, edge, edge), 3, {cube, cube}, true},
                                  {tiled,
                                   "matmul",
                                   kiln_grouped(KILN_GRID(rows, rows), KILN_GRID(TILE, TILE)),
                                   3,
                                   {matrix, matrix, matrix},
                                   false}};
    kiln_status status = KILN_OK;
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads && !status; i++)
        status = compare(&workloads[i]);
    if (status) fprintf(stderr, "%s\n", kiln_error_text());
    return status != KILN_OK;
}
