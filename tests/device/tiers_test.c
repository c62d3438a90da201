/* Interpreted and native kernels on any number of threads. This program is built with -ffast-math, so it
 * starts with subnormals flushed, and compares only bits. */
#include "base/floats.h"
#include "device/cpu/native.h"
#include "device/cpu/threads.h"
#include "device/cpu/tiers.h"
#include "support/test.h"

#include <fenv.h>
#include <signal.h>
#include <stdlib.h>

enum { SIZE = 100000 };

static bool opens_cpu(native_policy policy, int threads) {
    if (kiln_set_device("cpu") != KILN_OK) return false;
    set_native_policy(policy);
    set_thread_count(threads);
    return true;
}

#define NEED_COMPILER \
    if (try_host_compiler() != KILN_OK) SKIP("there is no working C compiler")

static bool computes(const char *statement, const uint32_t *input, uint32_t *output) {
    KILN_SCOPE;
    kiln_array *x = kiln_from_host(input, KILN_SHAPE(SIZE), KILN_F32);
    kiln_array *result = kiln_expr_n(statement, "x", 1, (kiln_arg[]){KILN_ARG(x)});
    memset(output, 0, SIZE * sizeof *output);
    return kiln_to_host(result, KILN_F32, output, (size_t)kiln_size(result) * sizeof *output) == KILN_OK;
}

TEST(neither_the_tier_nor_the_number_of_threads_changes_a_bit) {
    NEED_COMPILER;
    static const char *const statements[] = {
        "x * x + 2 * sin(x)",
        "sum(x)",
        "sum(reshape(x, (-1, 50)), 0)",
        "cumsum(x * 3)",
        "x[x > 0.75]",
        "m = reshape(x, (250, 400)); astype(astype(m, float16) @ astype(m.T, float16), float32)",
        "bincount(astype(x * 9, int64), weights=x)"};
    static uint32_t input[SIZE], first[SIZE], other[SIZE];
    for (uint32_t i = 0; i < SIZE; i++) input[i] = 0x3f000000 | i * 2654435761u >> 9;
    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        EXPECT(opens_cpu(NATIVE_NEVER, 1) && computes(statements[i], input, first));
        for (int way = 1; way < 6; way++) {
            int threads = (int[]){1, 2, 5}[way % 3];
            EXPECT(opens_cpu(way < 3 ? NATIVE_NEVER : NATIVE_ALWAYS, threads) &&
                   computes(statements[i], input, other));
            EXPECT_THAT(!memcmp(first, other, sizeof first), "%s differs on %d threads, %s", statements[i],
                        threads, way < 3 ? "interpreted" : "native");
        }
    }
}

static bool flushes_subnormals(void) {
    volatile float least = f32_from_bits(1);
    return f32_bits(least + least) == 0;
}

/* Subnormals add as the integers that are their bits. The last is 1 + 2^-30, which rounds up only upwards. */
TEST(every_thread_keeps_subnormals_and_rounds_to_nearest_and_the_caller_keeps_its_ways) {
    NEED_COMPILER;
    static uint32_t input[SIZE], output[SIZE];
    for (uint32_t i = 0; i < SIZE; i++) input[i] = 1 + i % 2;
    bool flushed = flushes_subnormals();
    EXPECT(fesetround(FE_UPWARD) == 0);
    for (native_policy policy = NATIVE_ALWAYS; policy <= NATIVE_NEVER; policy++) {
        EXPECT(opens_cpu(policy, 3) && computes("x + x", input, output));
        for (uint32_t i = 0; i < SIZE; i++) EXPECT(output[i] == 2 * input[i]);
        EXPECT(computes("cumsum(x)", input, output) && output[SIZE - 1] == SIZE / 2 * 3);
        EXPECT(computes("x + 1", input, output));
        for (uint32_t i = 0; i < SIZE; i++) EXPECT(output[i] == 0x3f800000);
    }
    EXPECT(flushes_subnormals() == flushed && fegetround() == FE_UPWARD && fesetround(FE_TONEAREST) == 0);
}

static bool is_native(const char *statement, int64_t n) {
    KILN_SCOPE;
    uint64_t before = native_launch_count();
    return kiln_eval(kiln_expr_n(statement, "n", 1, (kiln_arg[]){KILN_ARG(n)})) == KILN_OK &&
           native_launch_count() > before;
}

TEST(a_small_statement_is_compiled_only_once_it_keeps_coming_back) {
    NEED_COMPILER;
    EXPECT(opens_cpu(NATIVE_AUTO, 2));
    uint64_t compilations = 0;
    int turns = 0;
    for (; turns < 1000000 && !is_native("tanh(arange(n) * 0.001)", 1000); turns++)
        if (!turns) compilations = kiln_get_stats().compilations;
    EXPECT_THAT(turns > 3 && turns < 1000000, "it took %d turns", turns);
    EXPECT(kiln_get_stats().compilations == compilations);
}

TEST(a_long_launch_is_compiled_at_once) {
    NEED_COMPILER;
    EXPECT(opens_cpu(NATIVE_AUTO, 1) && is_native("log1p(erf(arange(n) * 0.001))", 1 << 23));
}

TEST(the_compiler_runs_where_children_are_never_waited_for) {
    NEED_COMPILER;
    (void)signal(SIGCHLD, SIG_IGN);
    kiln_status works = try_host_compiler();
    const char *old = getenv("KILN_CC");
    char *kept = old ? strdup(old) : NULL;
    setenv("KILN_CC", "false", 1);
    kiln_status fails = try_host_compiler();
    (void)(kept ? setenv("KILN_CC", kept, 1) : unsetenv("KILN_CC"));
    free(kept);
    (void)signal(SIGCHLD, SIG_DFL);
    EXPECT(works == KILN_OK);
    EXPECT_ERROR(fails, KILN_ERROR_UNSUPPORTED, "false made no shared object");
}

TEST(a_local_array_may_be_larger_than_the_stack) {
    KILN_SCOPE;
    NEED_COMPILER;
    EXPECT(opens_cpu(NATIVE_ALWAYS, 1));
    kiln_module *module;
    EXPECT(kiln_module_from_text("void f(int x[1]) {\n"
                                 "    int squares[4000000];\n"
                                 "    for (int i = 0; i < 100; i++) squares[i] = i * i;\n"
                                 "    x[0] = squares[x[0]];\n"
                                 "}",
                                 NULL, &module) == KILN_OK);
    kiln_array *x = kiln_from_host((int32_t[]){7}, KILN_SHAPE(1), KILN_I32);
    EXPECT(kiln_launch(module, "f", kiln_grouped(KILN_GRID(1), KILN_GRID(1)), x) == KILN_OK);
    EXPECT(kiln_item(x) == 49);
}
