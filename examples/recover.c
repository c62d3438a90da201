/* Recovers how fast a dye spreads from one picture of it, taken after 1,000 steps of a kernel, by
 * differentiating through them all. kiln_iterate keeps only a few of the states on the way. */
#include <kiln.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* clang-format off */
KILN_KERNELS(dye,
    /* It spreads faster where it is thicker. The edges stay as they are. */
    static void spread(long n, const float u[n][n], float next[n][n], float rate) {
        long i = kiln_global_id(0), j = kiln_global_id(1);
        if (i >= n || j >= n) return;
        float here = u[i][j];
        if (i > 0 && j > 0 && i < n - 1 && j < n - 1)
            here += rate * (1 + here * here) * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1] - 4 * here);
        next[i][j] = here;
    })
/* clang-format on */

enum { STEPS = 1000, MOST_ROUNDS = 10, MOST_STATES = 100 };

typedef struct {
    int64_t side;
    kiln_array *start, *picture;
} experiment;

/* The state is the dye and the rate. */
static kiln_status step(int64_t index, kiln_array **state, void *context) {
    (void)index;
    int64_t side = *(const int64_t *)context;
    kiln_array *before = state[0];
    state[0] = kiln_empty_like(before, KILN_F32);
    return kiln_launch(dye, "spread", KILN_GRID(side, side), before, state[0], state[1]);
}

static kiln_array *simulate(const experiment *e, kiln_array *rate) {
    kiln_array *initial[] = {e->start, rate}, *final[2];
    return kiln_iterate(step, &e->side, sizeof e->side, STEPS, 2, initial, final) ? kiln_error_array()
                                                                                  : final[0];
}

static kiln_array *misfit(kiln_array *const *inputs, void *context) {
    const experiment *e = context;
    return kiln_expr("mean(($1 - $2) ** 2)", simulate(e, inputs[0]), e->picture);
}

static kiln_array *as_array(double number) { return kiln_full(KILN_SCALAR_SHAPE, number, KILN_F32); }

/* The misfit is nearly a parabola whose least value is 0, so its value and slope say where that is. */
static double improve(experiment *e, double rate) {
    KILN_SCOPE;
    kiln_array *input = as_array(rate), *gradient;
    double value = kiln_item(kiln_value_and_grad(misfit, e, 1, &input, &gradient));
    printf("rate %.7f  misfit %.3e\n", rate, value);
    return value == 0 ? rate : rate - 2 * value / kiln_item(gradient);
}

int main(void) {
    KILN_SCOPE;
    const double true_rate = 0.02;
    const char *device = kiln_current_device();
    bool is_gpu = !strncmp(device, "cuda", 4) || !strncmp(device, "hip", 3);
    experiment e = {.side = is_gpu ? 4096 : 32};
    e.start = kiln_expr("wave = sin(arange($1, dtype=float32) / 5); wave[:, None] * wave", e.side);
    e.picture = simulate(&e, as_array(true_rate));

    double rate = 0.01, before = 0;
    for (int round = 0; round < MOST_ROUNDS && fabs(rate - before) > 1e-3 * rate; round++)
        rate = improve(&e, before = rate);
    if (isnan(rate)) {
        fprintf(stderr, "%s\n", kiln_error_text());
        return 1;
    }
    double state_bytes = (double)(e.side * e.side) * sizeof(float);
    double states = (double)kiln_get_stats().peak_bytes / state_bytes;
    printf("found %.7f for %g, with at most %.0f states of %.0f KiB in memory\n", rate, true_rate, states,
           state_bytes / 1024);
    return fabs(rate / true_rate - 1) < 1e-4 && states <= MOST_STATES ? 0 : 1;
}
