/* Graphs that are deep, wide, or built again and again. Expected values are NumPy's. */
#include "hard/values.h"

#include <pthread.h>

/* `length` steps from two zeros, each of which adds 1. */
static kiln_array *chain(int length, const char *step) {
    kiln_array *x = kiln_zeros(KILN_SHAPE(2), KILN_I64);
    for (int i = 0; i < length; i++) {
        kiln_array *next = step ? kiln_expr_n(step, "x", 1, (kiln_arg[]){KILN_ARG(x)}) : kiln_add(x, 1);
        kiln_free(x);
        x = next;
    }
    return x;
}

static void evaluate_deep_graphs(int depth) {
    KILN_SCOPE;
    EXPECT_INTEGERS(chain(depth, NULL), depth, depth);
    /* Each kind of node has its own way down, and a value used twice doubles the paths at each step. */
    const char *const steps[] = {"x[::-1] + 1",
                                 "x + x - x + 1",
                                 "x.max() + ones(2, int64)",
                                 "x[x * 0] + 1",
                                 "concat([x[1:], x[:1]]) + 1",
                                 "cumsum(x)[:1] + ones(2, int64)",
                                 "(x + 1).T.reshape(2, 1).T.reshape(2)"};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        EXPECT_THAT(has_integers(chain(700, steps[i]), 2, (int64_t[]){700, 700}), "%s", steps[i]);
}

static void free_deep_graphs(int depth) {
    uint64_t before = kiln_get_stats().bytes_in_use;
    kiln_array *x = chain(depth, NULL);
    EXPECT_OK(kiln_check(x));
    kiln_free(x);
    {
        KILN_SCOPE;
        x = kiln_zeros(KILN_SHAPE(2), KILN_I64);
        for (int i = 0; i < depth; i++) x = kiln_add(x, 1);
        EXPECT_OK(kiln_check(x));
    }
    EXPECT(kiln_synchronize() == KILN_OK && kiln_get_stats().bytes_in_use == before);
}

static void *work_on_deep_graphs(void *unused) {
    if (kiln_set_device(test_device()) != KILN_OK) report_failure(__FILE__, __LINE__, "no device");
    evaluate_deep_graphs(20000);
    free_deep_graphs(20000);
    return unused;
}

static void *use_the_device_library(void *unused) {
    KILN_SCOPE;
    kiln_array *sum = kiln_set_device(test_device()) == KILN_OK
                          ? value_of("x = arange(1.0, 300); y = tgamma(x / 100) ** erfinv(x / 300); "
                                     "(isfinite(sort(y)) & (poisson(x) >= 0) & isfinite(acos(x + 1j))).sum()")
                          : kiln_error_array();
    if (kiln_item(sum) != 299) report_failure(__FILE__, __LINE__, "the sum is not 299");
    return unused;
}

static void run_on_a_small_stack(void *(*work)(void *)) {
    pthread_attr_t small;
    pthread_t thread;
    EXPECT(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 128 << 10) == 0);
    EXPECT(pthread_create(&thread, &small, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
    pthread_attr_destroy(&small);
}

/* This comes first, so that its kernels are compiled on that stack too. */
TEST_ON_EVERY_DEVICE(deep_graphs_fit_in_a_stack_of_128_kib) { run_on_a_small_stack(work_on_deep_graphs); }

TEST_ON_EVERY_DEVICE(a_deep_graph_is_evaluated) { evaluate_deep_graphs(400000); }

TEST_ON_EVERY_DEVICE(a_deep_graph_is_freed_unevaluated) { free_deep_graphs(100000); }

TEST_ON_EVERY_DEVICE(compiling_the_device_library_fits_in_a_stack_of_128_kib) {
    run_on_a_small_stack(use_the_device_library);
}

TEST_ON_EVERY_DEVICE(a_kernel_may_read_more_arrays_and_numbers_than_fit_in_its_parameters) {
    KILN_SCOPE;
    enum { COUNT = 700 };
    kiln_array *views[COUNT], *scaled[COUNT], *sum = kiln_zeros(KILN_SHAPE(3), KILN_I64);
    for (int64_t k = 0; k < COUNT; k++) {
        views[k] =
            kiln_slice(kiln_from_host((int64_t[]){k, -1, k, -1, k, -1}, KILN_SHAPE(6), KILN_I64), "::2");
        scaled[k] = kiln_mul(views[k], k);
        sum = kiln_add(sum, views[k]);
    }
    EXPECT_INTEGERS(sum, 244650, 244650, 244650);

    /* As many outputs at once, and then a sum that is wide and not deep. */
    EXPECT_OK(kiln_eval_n(COUNT, scaled));
    for (int width = 1; width < COUNT; width *= 2)
        for (int k = 0; k + width < COUNT; k += 2 * width) scaled[k] = kiln_add(scaled[k], scaled[k + width]);
    EXPECT_INTEGERS(scaled[0], 114088450, 114088450, 114088450);
    EXPECT_INTEGERS(kiln_sum(kiln_concat(COUNT, views, 0), KILN_ALL_AXES), 3L * 244650);

    /* A complex number takes twice the room. */
    sum = kiln_zeros(KILN_SHAPE(3), KILN_C128);
    for (int k = 0; k < COUNT; k++) sum = kiln_add(sum, kiln_complex_arg(k, -k));
    EXPECT_REALS(kiln_imag(sum), -244650, -244650, -244650);
}

/* The total over 1000 turns, or NaN if the later ones compile anything. */
static double total_of_loop(const char *statements) {
    KILN_SCOPE;
    kiln_array *x = kiln_from_host((double[]){1, 1, 1, 1}, KILN_SHAPE(4), KILN_F64),
               *ramp = kiln_arange(0, 2000, 1, KILN_F64);
    double total = kiln_eval(ramp) == KILN_OK ? 0 : NAN;
    uint64_t compilations = 0;
    for (int k = 0; k < 1000; k++) {
        KILN_SCOPE;
        if (k == 600) compilations = kiln_get_stats().compilations;
        kiln_arg args[] = {KILN_ARG(strstr(statements, "ramp") ? ramp : x), KILN_ARG(k)};
        total += kiln_item(kiln_expr_n(statements, strstr(statements, "ramp") ? "ramp, k" : "x, k", 2, args));
    }
    return kiln_get_stats().compilations == compilations ? total : NAN;
}

TEST_ON_EVERY_DEVICE(a_loop_over_numbers_offsets_or_seeds_stops_compiling) {
    const struct {
        const char *statements;
        double total;
    } loops[] = {{"(x * (k + 0.5)).sum()", 2000000},
                 {"(x + full(4, k)).sum() + arange(k, k + 4).max()", 2504500},
                 {"where(x < k, k, clip(x, -k, k)).sum()", 1998000},
                 {"(x ** (k + 0.25)).sum()", 4000},
                 {"ramp[k:k + 40].sum()", 20760000},
                 {"ramp[k + 1] = ramp[k] + 2; ramp[k + 1]", 1001000},
                 {"seed(k); (rand(4) < x).sum()", 4000}};
    for (size_t i = 0; i < COUNT_OF(loops); i++) {
        uint64_t before = kiln_get_stats().compilations;
        double total = total_of_loop(loops[i].statements);
        uint64_t compiled = kiln_get_stats().compilations - before;
        EXPECT_THAT(total == loops[i].total && compiled <= 12, "%s gives %.17g with %d compilations",
                    loops[i].statements, total, (int)compiled);
    }
}
