/* How the benchmark's workloads, and harder shapes, are planned at full size for a GPU that is not here. */
#include "array/handle.h"
#include "support/arrays.h"
#include "support/ptxas.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define N (1L << 28)
#define M 16384, 16384
#define R 65536, 4096

typedef struct {
    const char *formula; /* Its inputs are $1, $2 and $3. */
    kiln_dtype dtype;
    kiln_shape shapes[3];
    int kernels;
    int64_t result_bytes; /* What is stored may exceed this by 1% of it and the inputs. */
} workload;

#define SOFTMAX "e = exp($1 - max($1, axis=1, keepdims=True)); e / sum(e, axis=1, keepdims=True)"

/* clang-format off */
static const workload workloads[] = {
    {"$1 + 1", KILN_F32, {{1, {N}}}, 1, 4 * N},
    {"sin($1)", KILN_F64, {{1, {N / 2}}}, 1, 4 * N},
    {"$1 * $2 + 2 * sin($3)", KILN_F32, {{1, {N}}, {1, {N}}, {1, {N}}}, 1, 4 * N},
    {"sum($1)", KILN_F32, {{1, {N}}}, 2, 4},
    {"sqrt(sum(($1 - $2) * ($1 - $2)))", KILN_F32, {{1, {N}}, {1, {N}}}, 2, 4},
    {"sum($1, axis=0)", KILN_F32, {{2, {M}}}, 2, 4L * 16384},
    {"sum($1, axis=0)", KILN_F32, {{2, {N / 4, 3}}}, 2, 12},
    {SOFTMAX, KILN_F32, {{2, {R}}}, 1, 4 * N},
    {"d = $1 - mean($1, axis=1, keepdims=True); d * rsqrt(mean(d * d, axis=1, keepdims=True) + 1e-5) * $2 + $3",
     KILN_F32, {{2, {R}}, {1, {4096}}, {1, {4096}}}, 1, 4 * N},
    {"$1 + $2.T", KILN_F32, {{2, {M}}, {2, {M}}}, 1, 4 * N},
    {"c = $1[1:-1, 1:-1]; c + 0.1 * ($1[:-2, 1:-1] + $1[2:, 1:-1] + $1[1:-1, :-2] + $1[1:-1, 2:] - 4 * c)",
     KILN_F32, {{2, {M}}}, 1, 4L * 16382 * 16382},
    {"d = $1[:, None, :] - $2[None, :, :]; argmin(sum(d * d, 2), 1)", KILN_F32, {{2, {1 << 20, 16}}, {2, {64, 16}}}, 1, 8L << 20},
    {"d = $1[None] - $1[:, None]; r = rsqrt(sum(d * d, 2, keepdims=True) + 1e-3); sum(d * (r * r * r), 1)",
     KILN_F32, {{2, {16384, 3}}}, 1, 12L * 16384},
    {"cumulative_sum($1)", KILN_F32, {{1, {N}}}, 2, 4 * N},
    /* A radix sort moves its keys between two arrays. */
    {"sort($1)", KILN_F32, {{1, {N / 4}}}, 6, 2 * N + N / 64},
    {"randn(2 ** 28, dtype=float32)", KILN_F32, {{0, {0}}}, 1, 4 * N},
    {"$1 * $2 + 2 * sin($3)", KILN_F32, {{1, {1024}}, {1, {1024}}, {1, {1024}}}, 1, 4096},

    {SOFTMAX, KILN_F16, {{2, {N / 17, 17}}}, 1, N / 17 * 34},
    {SOFTMAX, KILN_F64, {{2, {N / 8, 3}}}, 1, 3 * N},
    {SOFTMAX, KILN_F32, {{2, {2684, 100000}}}, 1, 4L * 2684 * 100000},
    {SOFTMAX, KILN_F32, {{2, {26, 10000000}}}, 5, 4L * 26 * 10000000},
    {"d = $1[:, None, :] - $2; argmin(sum(d * d, 2), 1)", KILN_F32, {{2, {1 << 20, 50}}, {2, {100, 50}}}, 1, 8L << 20},
    {"argmax($1, axis=1)", KILN_BF16, {{3, {512, 1023, 511}}}, 1, 8L * 512 * 511},
    {"prod($1.T, axis=(0, 2))", KILN_C64, {{3, {511, 513, 255}}}, 2, 8L * 513},
    {"permute_dims($1, (2, 0, 1)) * 2", KILN_I8, {{3, {1001, 1003, 1005}}}, 1, 1001L * 1003 * 1005},
    {"$1[1:] + $1[:-1]", KILN_U8, {{1, {(1L << 32) + 7}}}, 1, (1L << 32) + 6},
};
/* clang-format on */

/* Planning reads no data, so the memory is never touched. */
static kiln_arg untouched(const kiln_shape *shape, kiln_dtype dtype, int64_t *bytes) {
    PUBLIC_CALL;
    device *host;
    *bytes += shape_size(shape) * (int64_t)kiln_dtype_size(dtype);
    return kiln_array_arg(
        publish(find_device("cpu", &host) == KILN_OK ? node_allocated(host, dtype, shape) : NULL));
}

static char *explain_workload(const workload *of, const char *form, const char *target,
                              int64_t *input_bytes) {
    KILN_SCOPE;
    kiln_arg inputs[3];
    size_t count = 0;
    for (; count < 3 && of->shapes[count].rank > 0; count++)
        inputs[count] = untouched(&of->shapes[count], of->dtype, input_bytes);
    char *description = NULL;
    kiln_array *result =
        kiln_set_device("cpu") ? kiln_error_array() : kiln_expr_n(of->formula, NULL, count, inputs);
    return kiln_explain(1, &result, form, target, &description) == KILN_OK ? description : NULL;
}

static void check_plan(char *plan, const char *formula, int kernels, int64_t least, int64_t most) {
    EXPECT_THAT(plan, "%s", formula);
    plan[strlen(plan) - 1] = '\0';
    char *rest;
    int64_t planned = strtol(strrchr(plan, '\n') + 1, &rest, 10),
            stored = strtol(strchr(rest, ',') + 1, NULL, 10);
    bool is_right = planned == kernels && stored >= least && stored <= most;
    if (!is_right) printf("%s\n", plan);
    free(plan);
    EXPECT_THAT(is_right, "%s should be %d kernels that store %" PRId64 " bytes", formula, kernels, least);
}

TEST(each_workload_takes_its_few_kernels_and_stores_little_but_its_result) {
    for (const workload *next = workloads; next < workloads + COUNT_OF(workloads); next++) {
        int64_t input_bytes = 0;
        char *plan = explain_workload(next, "plan", "sm_90", &input_bytes);
        check_plan(plan, next->formula, next->kernels, next->result_bytes,
                   next->result_bytes + (next->result_bytes + input_bytes) / 100);
    }
}

static char *explain_black_scholes(const char *form, const char *target) {
    KILN_SCOPE;
    int64_t bytes = 0;
    kiln_arg spot = untouched(&KILN_SHAPE(N / 2), KILN_F32, &bytes),
             strike = untouched(&KILN_SHAPE(N / 2), KILN_F32, &bytes);
    kiln_arg time = untouched(&KILN_SHAPE(N / 2), KILN_F32, &bytes);
    kiln_array *d1 =
        kiln_expr("(log(spot / strike) + 0.065 * time) / (0.3 * sqrt(time))", spot, strike, time);
    kiln_array *n1 = kiln_expr("0.5 * (1 + erf(d1 * 0.7071))", d1),
               *k = kiln_expr("strike * exp(-0.02 * time)", strike, time);
    kiln_array *n2 = kiln_expr("0.5 * (1 + erf((d1 - 0.3 * sqrt(time)) * 0.7071))", d1, time);
    kiln_array *prices[] = {kiln_expr("spot * n1 - k * n2", spot, n1, k, n2),
                            kiln_expr("k * (1 - n2) - spot * (1 - n1)", spot, n1, k, n2)};
    char *description = NULL;
    return kiln_explain(2, prices, form, target, &description) == KILN_OK ? description : NULL;
}

TEST(results_asked_for_together_share_a_kernel) {
    check_plan(explain_black_scholes("plan", "sm_90"), "black_scholes", 1, 4 * N, 4 * N);
}

static kiln_array *cross_entropy(kiln_array *const *inputs, void *labels) {
    kiln_array *x = inputs[0], *y = labels;
    return kiln_expr(
        "s = x - max(x, axis=1, keepdims=True); -sum(y * (s - log(sum(exp(s), axis=1, keepdims=True))))", x,
        y);
}

static char *explain_gradient(const char *form, const char *target) {
    KILN_SCOPE;
    int64_t bytes = 0;
    kiln_array *x = untouched(&KILN_SHAPE(R), KILN_F32, &bytes).as.array,
               *y = untouched(&KILN_SHAPE(R), KILN_F32, &bytes).as.array, *gradient;
    kiln_free(kiln_value_and_grad(cross_entropy, y, 1, &x, &gradient));
    char *description = NULL;
    return kiln_explain(1, &gradient, form, target, &description) == KILN_OK ? description : NULL;
}

static int count_in(const char *text, const char *word) {
    int count = 0;
    for (; (text = strstr(text, word)); text++) count++;
    return count;
}

TEST(a_gradient_through_softmax_is_one_kernel_that_reads_each_operand_once) {
    check_plan(explain_gradient("plan", "sm_90"), "the gradient", 1, 4 * N, 4 * N);
    char *ptx = explain_gradient("ptx", "sm_90");
    EXPECT(ptx);
    int loads = count_in(ptx, "ld.global"), stores = count_in(ptx, "st.global");
    free(ptx);
    EXPECT_THAT(stores > 0 && loads == 2 * stores, "%d loads for %d stores", loads, stores);
}

/* Its size depends on its data, so this one has to run. */
TEST_ON_EVERY_DEVICE(a_mask_takes_two_passes_and_stores_little_but_its_result) {
    KILN_SCOPE;
    kiln_array *a = stored_pattern(KILN_SHAPE(251L * 4000), KILN_F32);
    kiln_stats before = start_counting();
    kiln_array *kept = kiln_expr("a[a > 125]", a);
    EXPECT_OK(kiln_eval(kept));
    int64_t bytes = 125L * 4000 * 4, peak = (int64_t)(kiln_get_stats().peak_bytes - before.bytes_in_use);
    EXPECT(kiln_size(kept) * 4 == bytes && GROWTH(before, launches) <= 4);
    EXPECT(peak <= bytes + (bytes + kiln_size(a) * 4) / 100);
}

/* The description has a module for each kernel, and each begins with its version. */
static void check_assembles(char *ptx, const char *formula) {
    EXPECT_THAT(ptx && strstr(ptx, ".version"), "%s", formula);
    text messages = {0};
    bool assembles = true;
    for (char *module = strstr(ptx, ".version"), *next; module && assembles; module = next) {
        if ((next = strstr(module + 1, ".version"))) next[-1] = '\0';
        assembles = assemble_ptx(module, test_tier(), &messages);
    }
    if (!assembles) report_failure(__FILE__, __LINE__, "%s\n%s", formula, text_string(&messages));
    free_text(&messages);
    free(ptx);
}

TEST_ON_EVERY_TIER(every_workload_assembles) {
    int64_t bytes = 0;
    for (const workload *next = workloads; next < workloads + COUNT_OF(workloads); next++)
        check_assembles(explain_workload(next, "ptx", test_tier()->name, &bytes), next->formula);
    check_assembles(explain_black_scholes("ptx", test_tier()->name), "black_scholes");
    check_assembles(explain_gradient("ptx", test_tier()->name), "the gradient");
}
