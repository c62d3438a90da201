/* What the host compiler cannot run: threads, hooks, and the preprocessor's inputs. */
#include "harness.h"

static int64_t in[KERNEL_WORDS], out[KERNEL_WORDS];

static kiln_status run_source(front_source source, uint32_t groups, uint32_t group_size,
                              const front_hook *hook) {
    for (int i = 0; i < KERNEL_WORDS; i++) in[i] = i, out[i] = 0;
    source.name = "test.c";
    return run_kernel_text(&source, hook != NULL, hook, groups, group_size, in, out);
}

static kiln_status run(const char *text, uint32_t groups, uint32_t group_size) {
    return run_source((front_source){.text = text}, groups, group_size, NULL);
}

/* clang-format off */
TEST(a_group_sums_through_shared_memory_and_an_atomic) {
    EXPECT_OK(run(QUOTE(
        static long *scratch(void) { KILN_SHARED long part[64]; return part; }
        void kernel(const long *in, long *sum) {
            long t = kiln_local_id(0);
            scratch()[t] = in[kiln_global_id(0)];
            for (long half = kiln_group_size(0) / 2; half > 0; half /= 2) {
                kiln_barrier();
                if (t < half) scratch()[t] += scratch()[t + half];
            }
            if (t != 0) return;
            kiln_atomic_add(&sum[0], *scratch());
            kiln_atomic_max(sum + 1, kiln_group_id(0) + kiln_group_count(0));
            kiln_atomic_add(sum + 3, kiln_atomic_compare_exchange(sum + 2, 0, 9));
        }), 3, 64));
    EXPECT(out[0] == 191 * 192 / 2 && out[1] == 5 && out[2] == 9 && out[3] == 18);
}

TEST(a_struct_is_shuffled_whole) {
    EXPECT_OK(run(QUOTE(
        typedef struct { float x; short y; } pair;
        void kernel(const long *in, long *out) {
            int lane = kiln_lane_id();
            pair other = kiln_shuffle_xor((pair){lane, -lane}, 1);
            out[lane] = other.x * 100 + other.y;
            out[32 + lane] = kiln_shuffle_down(in[lane], 2) + kiln_shuffle(lane, 7) * 100;
            out[64 + lane] = kiln_ballot(lane % 8 == 1);
        }), 1, 32));
    EXPECT(out[2] == 297 && out[3] == 198 && out[32 + 5] == 707 && out[64] == 0x02020202);
}

TEST(wide_accesses_move_runs_of_elements) {
    EXPECT_OK(run(QUOTE(
        void kernel(const int *in, int *out) {
            int run[8];
            kiln_load_wide(run, &in[kiln_global_id(0) * 8], 8);
            KILN_UNROLL for (int i = 0; i < 8; i += 2) run[i] += 1000;
            kiln_store_wide(&out[kiln_global_id(0) * 8], run, 6);
        }), 1, 4));
    for (int i = 0; i < 16; i++) EXPECT(out[i] == (i % 4 == 3 ? 0 : 1000 + i));
}

TEST(wide_accesses_count_complex_numbers_whole) {
    EXPECT_OK(run(QUOTE(
        void kernel(const float _Complex *in, float _Complex *out) {
            float _Complex run[3];
            kiln_load_wide(run, &in[1], 3);
            kiln_store_wide(&out[4], run, 2);
        }), 1, 1));
    EXPECT(out[3] == 0 && out[4] == 1 && out[5] == 2 && out[6] == 0);
}

TEST(bf16_rounds_to_eight_bits) {
    EXPECT_OK(run("void kernel(const long *in, long *out) { kiln_bf16 x = in[259]; out[0] = x; out[1] = x + 1; }", 1, 1));
    EXPECT(out[0] == 260 && out[1] == 261);
}

TEST(a_failed_assertion_is_quoted_in_both_spellings) {
    const char *plain = "void kernel(const long *in, long *out) { assert(in[kiln_global_id(0)] < 5); }";
    EXPECT_OK(run(plain, 1, 5));
    EXPECT_ERROR(run(plain, 1, 6), KILN_ERROR_ASSERTION, "test.c:1: the assertion 'in[kiln_global_id(0)] < 5' failed in kernel");
    const char *expanded = QUOTE(
        void kernel(const long *in, long *out) {
            long i = kiln_global_id(0);
            ((void)sizeof((i < 5) ? 1 : 0), __extension__({
                if (i < 5); else __assert_fail("i < 5", "user.c", 3, __extension__ __PRETTY_FUNCTION__);
            }));
        });
    EXPECT_OK(run(expanded, 1, 5));
    EXPECT_ERROR(run(expanded, 1, 6), KILN_ERROR_ASSERTION, "'i < 5' failed");
}

static void fetch_pair(void *context, ir_builder *b, ir_value *const *arguments, ir_value **results) {
    ++*(int *)context;
    results[0] = ir_load_one(b, b->function->buffers.items[0], IR_I64, arguments[0], NULL);
    results[1] = ir_real(b, IR_F32, 0.5);
}

TEST(a_hook_is_expanded_at_each_call_that_can_run) {
    int expansions = 0;
    const char *text = QUOTE(
        typedef struct { long value; float weight; } pair;
        pair fetch(long index);
        static long weighed(long index) { pair p = fetch(index); return p.value * p.weight; }
        void kernel(const long *in, long *out) { out[0] = weighed(10) + weighed(40); if (0) fetch(1); });
    EXPECT_OK(run_source((front_source){.text = text}, 1, 1, &(front_hook){"fetch", fetch_pair, &expansions}));
    EXPECT(out[0] == 25 && expansions == 2);
    EXPECT_ERROR(run(text, 1, 1), KILN_ERROR_NAME, "'fetch' is declared but never defined");
}

static const char *find_header(const char *path) {
    return strcmp(path, "once.h") ? NULL : "#pragma once\n#include <math.h>\nstatic T third(T x) { return x / 3; }";
}

TEST(definitions_includes_and_conditions_choose_the_text) {
    front_definition definitions[] = {{"T", "double"}, {"WIDTH", "(2 + 2)"}, {"TWICE(x)", "2 * (x)"}};
    const char *text =
        "#include \"once.h\"\n#include \"once.h\"\n"
        "#if WIDTH == 3 || defined MISSING || UNKNOWN\n#error it's not taken\n#if 1/\n#endif\n"
        "#elif defined(T) && (1 << 40) > 0 && -1 > 0u\n#define A 1\n#elif 1\n#define A 2\n#else\n#define A 3\n#endif\n"
        "#undef WIDTH\n#ifndef WIDTH\n#define B \\\n 20 // twenty \\\n + 1\n#endif\n"
        "void kernel(const long *in, long *out) { out[0] = A + B /* and */ + TWICE(third(in[5]) * 300); }";
    EXPECT_OK(run_source((front_source){NULL, text, 3, definitions, .find_include = find_header}, 1, 1, NULL));
    EXPECT(out[0] == 1021);
}

#define MACROS \
    "#define JOIN(a, b) a##b\n#define JOIN_EXPANDED(a, b) JOIN(a, b)\n#define N 4\n#define x (x + 1)\n" \
    "#define CALL(f, ...) f(__VA_ARGS__)\n#define SUM(a, b, c) (a + b + c)\n#define ALIAS SUM\n" \
    "#define f(a) a * g\n#define g(a) f(a)\n#define THREE(a, b, c) a##b##c\n#define NOTHING()\n"

TEST(macros_paste_rescan_and_never_recurse) {
    EXPECT_OK(run("static const int x = 5, xN = 6, g = 3;\n" MACROS QUOTE(
        void kernel(const long *in, long *out) {
            out[0] = JOIN_EXPANDED(1, N) NOTHING();
            out[1] = JOIN(x, N);
            out[2] = SUM(x, SUM(x, 0, 0), (1, 2));
            out[3] = CALL(ALIAS, 1, 2, 3) + ALIAS(10, 20, 30);
            out[4] = f(2)(9);
            out[5] = THREE(1, , 3) + THREE(, , 4) THREE(, , ) + THREE(, 5, 0);
            out[6] JOIN(+, =) 7;
        }), 1, 1));
    const int64_t expected[] = {14, 6, 14, 66, 54, 67, 7};
    for (int i = 0; i < 7; i++) EXPECT_THAT(out[i] == expected[i], "out[%d] is %lld", i, (long long)out[i]);
}
/* clang-format on */

static int count_in_ir(const char *source_text, const char *word) {
    arena memory = {0};
    front_module *module;
    const ir_function *function;
    text printed = {0};
    int count = -1;
    if (front_parse(&memory, &(front_source){.name = "test.c", .text = source_text}, &module) == KILN_OK &&
        front_function(module, "f", &function) == KILN_OK) {
        ir_print(&printed, function);
        count = 0;
        for (const char *at = text_string(&printed); (at = strstr(at, word)); at++) count++;
    }
    free_text(&printed);
    free_arena(&memory);
    return count;
}

TEST(locals_stay_out_of_memory_until_an_address_is_needed) {
    EXPECT(count_in_ir("int f(int i) { struct { int v[2]; } s = {{i, 2}}; return s.v[0] + s.v[1]; }",
                       "store") == 0);
    EXPECT(count_in_ir("int f(int i) { struct { int v[2]; } s = {{i, 2}}; return s.v[i]; }", "store") == 2);
}

TEST(hints_reach_the_ir) {
    EXPECT(count_in_ir("int f(int i) { if (kiln_rare(i > 5)) i = 0; if (i < 2) i = 7; return i; }", "rare") ==
           1);
    EXPECT(count_in_ir(
               "int f(int i) { KILN_UNROLL for (int j = 0; j < 2; j++) while (i > 9) i /= 2; return i; }",
               "unroll") == 1);
    EXPECT(count_in_ir("#define Q(x) #x\n_Static_assert(1, Q(\"a\")); float f(float x) { return expf(x); }",
                       "exp") == 1);
}
