/* Each host allocation of a statement fails in turn. The linker sends the library's allocations here. */
#include "support/arrays.h"

#include <errno.h>

static _Thread_local long allowed = -1; /* How many more succeed. Negative is all. */
static _Thread_local bool has_refused;

static bool refuses(void) {
    if (allowed > 0) {
        allowed--;
        return false;
    }
    has_refused |= allowed == 0;
    return allowed == 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
void *__real_malloc(size_t bytes), *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t bytes);
int __real_posix_memalign(void **block, size_t alignment, size_t bytes);

void *__wrap_malloc(size_t bytes) { return refuses() ? NULL : __real_malloc(bytes); }
void *__wrap_calloc(size_t count, size_t size) { return refuses() ? NULL : __real_calloc(count, size); }
void *__wrap_realloc(void *block, size_t bytes) { return refuses() ? NULL : __real_realloc(block, bytes); }
int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes) {
    return refuses() ? ENOMEM : __real_posix_memalign(block, alignment, bytes);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* `x` starts as [0, 1, 2, 3], and has a pending reader. */
static void expect_all_or_nothing(const char *statement, long successes, const double *result) {
    static const double untouched[] = {0, 1, 2, 3};
    KILN_SCOPE;
    kiln_array *x = stored_pattern(KILN_SHAPE(4), KILN_F32), *reader = kiln_add(x, 1);
    allowed = successes;
    kiln_status status = kiln_exec_n(statement, "x", 1, (kiln_arg[]){KILN_ARG(x)});
    allowed = -1;
    EXPECT_THAT((status == KILN_OK || status == KILN_ERROR_MEMORY) &&
                    has_values(x, 4, status == KILN_OK ? result : untouched),
                "%s, after %ld allocations", statement, successes);
    EXPECT_VALUES(reader, 1, 2, 3, 4);
}

TEST(a_write_that_runs_out_of_host_memory_changes_nothing_and_leaks_nothing) {
    static const struct {
        const char *statement;
        double result[4];
    } cases[] = {
        {"x[1:] = x[:-1] + 5", {0, 5, 6, 7}},
        {"x[...] = x[::-1] * x", {0, 2, 2, 0}},
        {"x[::2] += x.sum()", {6, 1, 8, 3}},
        {"x[[1, 2, 2]] = x[:3]", {0, 0, 2, 3}},
        {"x[x > 1] = 9", {0, 1, 9, 9}},
        {"x[...] = cumsum(x)", {0, 1, 3, 6}},
        {"x[:2] = sort(-x)[:2]", {-3, -2, 2, 3}},
        {"x[2:] = linalg.solve(x.reshape(2, 2), x[1::2])", {0, 1, 0, 1}},
        {"x[:2] = round(abs(linalg.lstsq(linalg.qr(x.reshape(2, 2))[1], x[:2])[0]) * 2)", {3, 2, 2, 3}},
        {"x[...] = fft.irfft(fft.rfft(x)) * 2", {0, 2, 4, 6}},
        {"a = sparse.from_coo([1, 0, 1, 1], [0, 3, 2, 0], x, (4, 4)); x[...] = x @ (a + a.T)", {6, 4, 2, 0}},
        {"a = sparse.from_csr([0, 1, 2], [0, 1], x[1:3], (2, 2)); x[:2] = sparse.cg(a @ a, x[2:])",
         {2, 0.75, 2, 3}}};
    EXPECT_OK(kiln_set_device("cpu"));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        long successes = 0;
        do {
            has_refused = false;
            expect_all_or_nothing(cases[i].statement, successes++, cases[i].result);
        } while (has_refused);
        EXPECT(successes > 1 && kiln_get_stats().bytes_in_use == 0);
    }
}

static kiln_status square_the_tail(int64_t index, kiln_array **state, void *context) {
    (void)index, (void)context;
    return kiln_exec("$1[1:] *= $1[[1, 1, 1]]", state[0]);
}

static kiln_status two_steps(kiln_array *const *inputs, kiln_array **outputs, void *context) {
    return kiln_iterate(square_the_tail, context, 0, 2, 1, inputs, outputs);
}

static kiln_array *loss(kiln_array *const *inputs, void *context) {
    kiln_array *last;
    return kiln_checkpoint(two_steps, context, 0, 1, inputs, 1, &last) ? kiln_error_array()
                                                                       : kiln_sum(last, KILN_ALL_AXES);
}

static kiln_array *gradient_of_loss(kiln_array *const *inputs, void *context) {
    kiln_array *gradient;
    kiln_value_and_grad(loss, context, 1, inputs, &gradient);
    return gradient;
}

/* The loss is a + b^4 + (c + d) b^3, and this is its Hessian at (0, 1, 2, 3) times that point. */
static void expect_right_or_refused(long successes) {
    KILN_SCOPE;
    kiln_array *x = stored_pattern(KILN_SHAPE(4), KILN_F32), *product;
    allowed = successes;
    kiln_jvp(gradient_of_loss, NULL, 1, &x, &x, &product);
    allowed = -1;
    kiln_status status = kiln_check(product);
    EXPECT_THAT(status == KILN_ERROR_MEMORY ||
                    (status == KILN_OK && has_values(product, 4, (double[]){0, 57, 3, 3})),
                "after %ld allocations", successes);
    EXPECT_VALUES(x, 0, 1, 2, 3);
}

TEST(a_derivative_that_runs_out_of_host_memory_says_so_and_leaks_nothing) {
    EXPECT_OK(kiln_set_device("cpu"));
    expect_right_or_refused(-1);
    long successes = 0;
    do {
        has_refused = false;
        expect_right_or_refused(successes++);
    } while (has_refused);
    EXPECT(successes > 1 && kiln_get_stats().bytes_in_use == 0);
}
