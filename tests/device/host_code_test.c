/* The host's generated C against the interpreter, with each compiler and width of vector that is here.
 * KILN_TEST_SCALE multiplies the number of random kernels, and tries everything with every compiler. */
#include "device/cpu/tiers.h"
#include "sketch.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static int test_scale(void) {
    const char *given = getenv("KILN_TEST_SCALE");
    return given ? (int)larger(1, strtol(given, NULL, 10)) : 1;
}

/* ---- Compilers ---- */

static const char *compilers[6];
static int compiler_count;

static void list_compiler(const char *command) {
    char trial[128];
    snprintf(trial, sizeof trial, "%s -E -x c /dev/null >/dev/null 2>&1", command);
    /* NOLINTNEXTLINE(cert-env33-c): the command is one of this file's own. */
    if (system(trial) == 0)
        compilers[compiler_count++] = command;
    else
        printf("skip the code of %s: it is not installed\n", command);
}

static void list_compilers(void) {
    list_compiler("gcc");
    list_compiler("clang");
#ifdef __x86_64__
    list_compiler("gcc -march=x86-64");
    if (__builtin_cpu_supports("avx2")) list_compiler("clang -march=haswell");
    list_compiler("clang -march=x86-64");
    if (__builtin_cpu_supports("avx2")) list_compiler("gcc -march=haswell");
#endif
}

static const char *use_compiler(int number) {
    setenv("KILN_CC", compilers[number % compiler_count], 1);
    return compilers[number % compiler_count];
}

static void run_on_cpu(const test_case *test) {
    if (!compiler_count) list_compilers();
    if (compiler_count && kiln_set_device("cpu") == KILN_OK)
        run_labelled(test, "cpu");
    else
        printf("skip %s: there is no C compiler\n", test->name);
}

#define NATIVE_TEST(name) TEST_WITH_RUNNER(name, run_on_cpu)

static kiln_status launch_as(native_policy policy, launch_extents extents) {
    uint64_t before = native_launch_count();
    set_native_policy(policy);
    TRY(launch_sketch(extents));
    return (native_launch_count() > before) == (policy == NATIVE_ALWAYS) ? KILN_OK : KILN_ERROR_INTERNAL;
}

/* ---- Random kernels, whose values and conditions are the same for a group, for a vector, or for nobody ----
 */

enum { VARIABLES = 7, MOST_DEPTH = 3, GROUPS = 3, MOST_THREADS = 100, TABLE_WORDS = 64, USUAL_KERNELS = 7 };

/* The last is the next turn of a loop. */
typedef struct {
    ir_value *v[VARIABLES + 1];
} values;

static struct {
    uint64_t state;
    ir_buffer *out, *table, *own, *common;
    ir_value *thread, *thread_count;
    ir_instruction *loops[MOST_DEPTH];
    ir_value *next_turns[MOST_DEPTH];
    bool acts_together;
} making;

static uint32_t random_below(uint32_t limit) {
    making.state = making.state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(making.state >> 33) % limit;
}

static ir_value *any_of(const values *now) { return now->v[random_below(VARIABLES)]; }

static ir_value *random_condition(const values *now) {
    ir_value *tested = any_of(now);
    return OP(NOT_EQUAL, OP(AND, tested, U32(1 << random_below(7))), U32(0));
}

static ir_value *widened(ir_value *x) {
    ir_value *wide = ir_convert(b, IR_I64, random_below(2) ? x : ir_convert(b, IR_I32, x));
    return ir_convert(b, IR_U32, OP(SHIFT_RIGHT, wide, ir_integer(b, IR_I64, 3 + random_below(30))));
}

static ir_value *random_value(const values *now) {
    static const uint32_t numbers[] = {1, 2, 3, 4, 5, 15, 16, 31, 48, 0xFFFFFFF0, 0xFFFFFFFF, 2654435761};
    static const ir_op ops[] = {IR_ADD, IR_MULTIPLY, IR_AND, IR_SHIFT_LEFT, IR_SHIFT_RIGHT, IR_REMAINDER};
    ir_value *x = any_of(now), *y = any_of(now), *number = U32(numbers[random_below(COUNT_OF(numbers))]);
    switch (random_below(10)) {
    case 0: return OP(ADD, x, y);
    case 1: return OP(SUBTRACT, x, y);
    case 2: return ir_select(b, random_condition(now), x, y);
    case 3: return widened(x);
    case 4:
        return ir_load_one(b, making.table, IR_U32, OP(AND, x, U32(TABLE_WORDS - 1)),
                           random_below(2) ? random_condition(now) : NULL);
    case 5: STORE(making.own, OP(AND, x, U32(3)), y); return LOAD(making.own, OP(AND, any_of(now), U32(3)));
    default: return ir_binary(b, ops[random_below(COUNT_OF(ops))], x, number);
    }
}

/* A shuffle is only defined where its source takes part too, which the ballot tells. */
static ir_value *value_of_other_threads(const values *now) {
    ir_value *x = any_of(now), *distance = U32(1 << random_below(5));
    if (random_below(3) == 0) return ir_convert(b, IR_U32, ir_ballot(b, random_condition(now)));
    if (random_below(2)) {
        ir_value *present = ir_convert(b, IR_U32, ir_ballot(b, ir_truth(b, true)));
        ir_value *source = OP(XOR, ir_thread_query(b, IR_LANE_ID, 0), distance);
        ir_value *is_present = OP(NOT_EQUAL, OP(AND, OP(SHIFT_RIGHT, present, source), U32(1)), U32(0));
        return ir_select(b, is_present, ir_shuffle(b, IR_SHUFFLE_XOR, x, distance), x);
    }
    STORE(making.common, making.thread, x);
    ir_barrier(b);
    ir_value *other = LOAD(making.common, OP(REMAINDER, any_of(now), making.thread_count));
    ir_barrier(b);
    return other;
}

static void store_and_return(const values *now) {
    ir_value *thread = OP(ADD, OP(MULTIPLY, GROUP_ID, making.thread_count), making.thread);
    for (int i = 0; i < VARIABLES; i++)
        STORE(making.out, OP(ADD, OP(MULTIPLY, thread, U32(VARIABLES)), U32(i)), now->v[i]);
    ir_return(b, 0, NULL);
}

static values take(ir_value **given) {
    values taken = {0};
    memcpy(taken.v, given, VARIABLES * sizeof(ir_value *));
    return taken;
}

static void jump(bool leaves, int target, values now) {
    now.v[VARIABLES] = making.next_turns[target];
    if (leaves)
        ir_break(b, making.loops[target], VARIABLES, now.v);
    else
        ir_continue(b, making.loops[target], now.v);
}

static values random_statements(values now, int depth, int loops);

static values random_branch(values now, int depth, int loops) {
    ir_value *condition = random_condition(&now);
    ir_instruction *branch = ir_begin_if(b, condition, random_below(4) == 0);
    ir_yield(b, VARIABLES, random_statements(now, depth + 1, loops).v);
    ir_begin_else(b, branch);
    ir_yield(b, VARIABLES, random_statements(now, depth + 1, loops).v);
    return take(ir_end(b, branch));
}

static values random_loop(values now, int depth, int loops) {
    ir_value *turns =
        OP(AND, OP(SHIFT_RIGHT, now.v[random_below(2) ? 0 : random_below(VARIABLES)], U32(1)), U32(3));
    now.v[VARIABLES] = U32(0);
    ir_instruction *loop = making.loops[loops] = ir_begin_loop(b, VARIABLES + 1, now.v);
    ir_value **carried = loop->regions[0]->carried;
    WHEN(OP(LESS, turns, carried[VARIABLES])) jump(true, loops, take(carried));
    making.next_turns[loops] = OP(ADD, carried[VARIABLES], U32(1));
    jump(false, loops, random_statements(take(carried), depth + 1, loops + 1));
    return take(ir_end(b, loop));
}

static values random_statements(values now, int depth, int loops) {
    for (uint32_t count = depth ? random_below(5) : 8; count > 0; count--) {
        uint32_t kind = random_below(16), changed = 1 + random_below(VARIABLES - 1);
        if (kind < 3 && depth < MOST_DEPTH) {
            now = random_branch(now, depth, loops);
        } else if (kind < 6 && depth < MOST_DEPTH) {
            now = random_loop(now, depth, loops);
        } else if (kind / 2 == 3 && loops) {
            int target = (int)random_below((uint32_t)loops);
            WHEN(random_condition(&now)) jump(kind % 2, target, now);
        } else if (kind == 8 && random_below(3) == 0) {
            WHEN(random_condition(&now)) store_and_return(&now);
        } else {
            now.v[changed] =
                kind >= 14 && making.acts_together ? value_of_other_threads(&now) : random_value(&now);
        }
    }
    return now;
}

static ir_value *size_along(int axis) { return ir_thread_query(b, IR_GROUP_SIZE, axis); }

static void sketch_random_kernel(int seed, const uint32_t size[3]) {
    uint32_t words[TABLE_WORDS];
    sketch("random");
    making.state = (uint64_t)seed;
    making.acts_together = random_below(2);
    for (int i = 0; i < TABLE_WORDS; i++) words[i] = random_below(INT32_MAX);
    for (int axis = 0; axis < 3 && size[0] != MOST_THREADS; axis++)
        b->function->group_size[axis] = (int)size[axis];
    making.out = global("out", sizeof(uint32_t[GROUPS][MOST_THREADS][VARIABLES]), NULL);
    making.table = global("table", sizeof words, words);
    making.table->read_only = true;
    making.own = ir_add_buffer(b->function, IR_SPACE_PRIVATE, "own", sizeof(uint32_t[4]));
    making.common = shared("common", sizeof(uint32_t[MOST_THREADS]));

    ir_value *row = OP(ADD, OP(MULTIPLY, ir_thread_query(b, IR_LOCAL_ID, 2), size_along(1)),
                       ir_thread_query(b, IR_LOCAL_ID, 1));
    making.thread = OP(ADD, OP(MULTIPLY, row, size_along(0)), LOCAL_ID);
    making.thread_count = OP(MULTIPLY, OP(MULTIPLY, size_along(0), size_along(1)), size_along(2));
    for (int i = 0; i < 4; i++) STORE(making.own, U32(i), U32(i));
    STORE(making.common, making.thread, row);
    ir_barrier(b);
    ir_value *uniform = parameter(IR_U32, random_below(INT32_MAX));
    values start = {{OP(ADD, uniform, GROUP_ID), uniform, OP(ADD, row, OP(SHIFT_RIGHT, LOCAL_ID, U32(4))),
                     LOCAL_ID, OP(SUBTRACT, LOCAL_ID, U32(5)), OP(ADD, making.thread, U32(INT32_MAX - 20)),
                     LOAD(making.table, OP(AND, making.thread, U32(TABLE_WORDS - 1)))}};
    values end = random_statements(start, 0, 0);
    store_and_return(&end);
}

NATIVE_TEST(random_kernels_give_the_interpreters_bits) {
    static const uint32_t sizes[][3] = {{64, 1, 1}, {32, 3, 1}, {20, 3, 1}, {MOST_THREADS, 1, 1},
                                        {16, 2, 2}, {96, 1, 1}, {1, 1, 1}};
    for (int seed = 0; seed < USUAL_KERNELS * test_scale(); seed++) {
        const uint32_t *size = sizes[(size_t)seed % COUNT_OF(sizes)];
        launch_extents extents = {{GROUPS, 1, 1}, {size[0], size[1], size[2]}, 0};
        uint32_t results[2][GROUPS * MOST_THREADS * VARIABLES];
        const char *compiler = use_compiler(seed);
        for (int is_native = 0; is_native < 2; is_native++) {
            sketch_random_kernel(seed, size);
            EXPECT_THAT(launch_as(is_native ? NATIVE_ALWAYS : NATIVE_NEVER, extents) == KILN_OK,
                        "seed %d, %s", seed, compiler);
            EXPECT_OK(fetch(making.out, results[is_native]));
        }
        size_t bytes = sizeof(uint32_t[GROUPS][VARIABLES]) * size[0] * size[1] * size[2];
        EXPECT_THAT(!memcmp(results[0], results[1], bytes), "seed %d, %s", seed, compiler);
    }
}

/* ---- Memory ---- */

enum { COPYING_THREADS = 32 };

/* A page between two that cannot be touched. */
static unsigned char *fenced_page(size_t page) {
    unsigned char *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED || mprotect(pages + page, page, PROT_READ | PROT_WRITE) ? NULL : pages + page;
}

static const struct {
    int stride, count;
} spacings[] = {{1, 1}, {-1, 1}, {2, 1}, {2, 2}, {3, 1}, {4, 4}, {7, 1}, {-3, 1}};

/* Threads from `first` up to `end` copy their elements, with the spacing that `chosen` numbers. Indices count
 * from `first`, so those of the idle lanes before it are negative, or have wrapped. */
static ir_function *build_copy(arena *memory, ir_type type, uint32_t variant) {
    *b = ir_begin_function(memory, "copy", true);
    memcpy(b->function->group_size, (int[]){COPYING_THREADS, 1, 1}, sizeof b->function->group_size);
    ir_buffer *from = ir_add_buffer(b->function, IR_SPACE_GLOBAL, "from", 0);
    ir_buffer *to = ir_add_buffer(b->function, IR_SPACE_GLOBAL, "to", 0);
    ir_value *chosen = OP(XOR, ir_add_parameter(b->function, IR_U32), U32(variant));
    ir_value *own = OP(SUBTRACT, LOCAL_ID, ir_add_parameter(b->function, IR_U32));
    ir_value *is_active = OP(LESS, own, ir_add_parameter(b->function, IR_U32));
    for (size_t i = 0; i < COUNT_OF(spacings); i++) {
        int stride = spacings[i].stride, count = (int)smaller(spacings[i].count, 16 / ir_type_size(type));
        ir_value *index = OP(MULTIPLY, own, U32(stride));
        if (stride < 0) index = ir_convert(b, IR_I32, index);
        WHEN(OP(EQUAL, chosen, U32((int64_t)i)))
        ir_store(b, (ir_access){.buffer = to, .type = type, .count = count}, index, is_active,
                 ir_load(b, (ir_access){.buffer = from, .type = type, .count = count}, index, is_active));
    }
    ir_return(b, 0, NULL);
    return b->function;
}

typedef struct {
    unsigned char *from, *to, *expected;
    size_t page;
    ir_type type;
    uint32_t variant; /* Makes another kernel, so that another compiler is asked. */
} copy_trial;

static bool copies_exactly(const copy_trial *t, kernel *code, size_t spacing, int first, int active,
                           bool is_at_end) {
    int64_t size = ir_type_size(t->type), step = spacings[spacing].stride * size;
    int64_t bytes = smaller(spacings[spacing].count * size, 16), reach = step * (active - 1);
    int64_t start = is_at_end ? (int64_t)t->page - bytes - larger(reach, 0) : -smaller(reach, 0);
    memset(t->to, 0, t->page);
    memset(t->expected, 0, t->page);
    for (int64_t i = 0; i < active; i++)
        memcpy(t->expected + start + i * step, t->from + start + i * step, (size_t)bytes);
    uint64_t slots[] = {(uintptr_t)(t->from + start), (uintptr_t)(t->to + start), spacing ^ t->variant,
                        (uint64_t)first, (uint64_t)active};
    return launch_kernel(test_stream(), code, &(launch_extents){{1, 1, 1}, {COPYING_THREADS, 1, 1}, 0}, slots,
                         NULL, 0) == KILN_OK &&
           !memcmp(t->to, t->expected, t->page);
}

static kiln_status try_copies(arena *memory, void *context) {
    const copy_trial *t = context;
    const char *compiler = use_compiler((int)t->variant);
    device *cpu;
    kernel *code;
    TRY(current_device(&cpu));
    TRY(find_kernel(cpu, build_copy(memory, t->type, t->variant), &code));
    for (size_t spacing = 0; spacing < COUNT_OF(spacings); spacing++)
        for (int first = 0; first < COPYING_THREADS; first += 5)
            for (int active = 1; first + active <= COPYING_THREADS; active++)
                if (!copies_exactly(t, code, spacing, first, active, false) ||
                    !copies_exactly(t, code, spacing, first, active, true)) {
                    report_failure(__FILE__, __LINE__, "%s, %s, stride %d, %d threads from %d", compiler,
                                   ir_type_name(t->type), spacings[spacing].stride, active, first);
                    return KILN_OK;
                }
    return KILN_OK;
}

NATIVE_TEST(vectors_touch_only_the_elements_of_their_active_lanes) {
    static const ir_type types[] = {IR_F32, IR_U8, IR_F16, IR_F64};
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    unsigned char *from = fenced_page(page), *to = fenced_page(page), *expected = fenced_page(page);
    EXPECT(from && to && expected);
    for (size_t i = 0; i < page; i++) from[i] = (unsigned char)(i % 251 + 1);
    set_native_policy(NATIVE_ALWAYS);
    for (int i = 0; i < (int)COUNT_OF(types) * (test_scale() > 1 ? compiler_count : 1); i++) {
        size_t type = (size_t)i % COUNT_OF(types);
        copy_trial trial = {from, to,          expected,
                            page, types[type], (uint32_t)(type + (size_t)i / COUNT_OF(types))};
        arena memory = {0};
        kiln_status status = with_arena(&memory, try_copies, &trial);
        free_arena(&memory);
        EXPECT_OK(status);
    }
}

static kiln_status dirty_scratch_memory(void) {
    enum { WORDS = 1024 };
    sketch("dirty");
    memcpy(b->function->group_size, (int[]){WORDS, 1, 1}, sizeof b->function->group_size);
    ir_store(b, volatile_word(shared("ones", sizeof(uint32_t[WORDS]))), LOCAL_ID, NULL,
             VALUES(U32(UINT32_MAX)));
    return launch_as(NATIVE_ALWAYS, (launch_extents){{1, 1, 1}, {WORDS, 1, 1}, 0});
}

/* Work on doubles halves the lanes, which leaves a mask with bits to spare. */
NATIVE_TEST(a_truth_value_kept_across_a_barrier_gains_no_lanes_from_old_scratch_memory) {
    uint32_t count = 0;
    use_compiler(0);
    EXPECT_OK(dirty_scratch_memory());
    sketch("count");
    memcpy(b->function->group_size, (int[]){32, 1, 1}, sizeof b->function->group_size);
    ir_access total = {
        .buffer = global("count", sizeof count, &count), .type = IR_U32, .count = 1, .atomic = IR_ATOMIC_ADD};
    ir_instruction *loop = ir_begin_loop(b, 1, VALUES(ir_convert(b, IR_F64, LOCAL_ID)));
    ir_value *left = loop->regions[0]->carried[0], *two = ir_real(b, IR_F64, 2);
    WHEN(OP(LESS, left, two)) ir_break(b, loop, 1, VALUES(OP(EQUAL, left, ir_real(b, IR_F64, 1))));
    ir_continue(b, loop, VALUES(OP(SUBTRACT, left, two)));
    ir_value *is_odd = ir_end(b, loop)[0];
    ir_barrier(b);
    ir_atomic(b, total, U32(0), is_odd, U32(1), NULL);
    EXPECT_OK(launch_as(NATIVE_ALWAYS, (launch_extents){{1, 1, 1}, {32, 1, 1}, 0}));
    EXPECT_OK(fetch(total.buffer, &count));
    EXPECT_THAT(count == 16, "%u odd threads", count);
}

/* ---- Arithmetic ---- */

/* NumPy: with x = np.float32(4097), x * x - x * x is 0. An FMA leaves the product's rounding error, which
 * is 1. A complex product is the shape that gcc's vectoriser would fuse. */
NATIVE_TEST(no_product_is_fused_with_a_sum) {
    enum { PAIRS = 32 };
    float x[PAIRS][2], got[PAIRS][2];
    for (int i = 0; i < PAIRS; i++) x[i][0] = x[i][1] = 4097;
    for (int trial = 0; trial < 2 * (int)smaller(compiler_count, 2); trial++) {
        int threads = trial % 2 ? PAIRS : 1;
        const char *compiler = use_compiler(trial / 2);
        sketch("complex product");
        memcpy(b->function->group_size, (int[]){threads, 1, 1}, sizeof b->function->group_size);
        ir_access left = {.buffer = global("left", sizeof x, x), .type = IR_F32, .count = 2}, right = left,
                  out = left;
        right.buffer = global("right", sizeof x, x);
        out.buffer = global("out", sizeof x, NULL);
        ir_value *index =
            OP(MULTIPLY, OP(ADD, GLOBAL_ID, OP(SUBTRACT, parameter(IR_U32, (uint64_t)trial), U32(trial))),
               U32(2));
        ir_value **p = ir_load(b, left, index, NULL), **q = ir_load(b, right, index, NULL);
        ir_value *real = OP(SUBTRACT, OP(MULTIPLY, p[0], q[0]), OP(MULTIPLY, p[1], q[1]));
        ir_store(b, out, index, NULL,
                 VALUES(real, OP(ADD, OP(MULTIPLY, p[0], q[1]), OP(MULTIPLY, p[1], q[0]))));
        EXPECT_OK(
            launch_as(NATIVE_ALWAYS,
                      (launch_extents){{(uint32_t)(PAIRS / threads), 1, 1}, {(uint32_t)threads, 1, 1}, 0}));
        EXPECT_OK(fetch(out.buffer, got));
        for (int i = 0; i < PAIRS; i++)
            EXPECT_THAT(got[i][0] == 0 && got[i][1] == 2 * 16785408.0f, "%s gives %g for %d threads",
                        compiler, got[i][0], threads);
    }
}

NATIVE_TEST(threads_act_together_in_a_function_that_asks_not_to_be_inlined) {
    uint32_t got[64];
    use_compiler(0);
    sketch("caller");
    ir_builder inner = ir_begin_function(b->function->memory, "neighbour", false);
    inner.function->out_of_line = true;
    ir_value *given = ir_add_parameter(inner.function, IR_U32);
    ir_return(&inner, 1, VALUES(ir_shuffle(&inner, IR_SHUFFLE_XOR, given, ir_integer(&inner, IR_U32, 17))));
    ir_buffer *out = global("out", sizeof got, NULL);
    STORE(out, LOCAL_ID, ir_call(b, inner.function, VALUES(LOCAL_ID))[0]);
    EXPECT_OK(launch_as(NATIVE_ALWAYS, (launch_extents){{1, 1, 1}, {64, 1, 1}, 0}));
    EXPECT_OK(fetch(out, got));
    for (uint32_t i = 0; i < 64; i++) EXPECT(got[i] == (i ^ 17));
}

/* The addresses never change, which tempts a compiler to gather once, before the loop. */
NATIVE_TEST(a_gather_in_a_loop_sees_what_the_last_turn_stored) {
    enum { THREADS = 20, TURNS = 3 };
    set_native_policy(NATIVE_ALWAYS);
    for (int trial = 0; trial < compiler_count; trial++) {
        KILN_SCOPE;
        const char *compiler = use_compiler(trial);
        char source[256];
        snprintf(source, sizeof source,
                 "void count(long n, int out[n], int turns) {"
                 "    int t = kiln_global_id(0), own[8] = {0};"
                 "    if (t >= n) return;"
                 "    for (int i = 0; i < turns; i++) own[t & 7] += %d;"
                 "    out[t] = own[t & 7];"
                 "}",
                 trial + 1);
        kiln_module *module;
        EXPECT_OK(kiln_module_from_text(source, NULL, &module));
        int32_t got[THREADS] = {0};
        kiln_array *out = kiln_from_host(got, KILN_SHAPE(THREADS), KILN_I32);
        EXPECT_OK(kiln_launch(module, "count", kiln_grouped(KILN_GRID(THREADS), KILN_GRID(32)), out, TURNS));
        EXPECT_OK(kiln_to_host(out, KILN_I32, got, sizeof got));
        for (int i = 0; i < THREADS; i++)
            EXPECT_THAT(got[i] == TURNS * (trial + 1), "%s gives %d for thread %d", compiler, got[i], i);
    }
}

/* The group does not fill its last vector, so its lanes have a mask, which such a load has no use for. */
NATIVE_TEST(what_the_whole_group_loads_after_a_barrier_is_there_for_its_users) {
    enum { THREADS = 20 };
    KILN_SCOPE;
    set_native_policy(NATIVE_ALWAYS);
    use_compiler(0);
    kiln_module *module;
    EXPECT_OK(kiln_module_from_text("void scale(int out[20], const int by[1]) {"
                                    "    kiln_barrier();"
                                    "    int product = by[0] * 3;"
                                    "    out[kiln_local_id(0)] = product;"
                                    "}",
                                    NULL, &module));
    int32_t got[THREADS] = {0};
    kiln_array *out = kiln_from_host(got, KILN_SHAPE(THREADS), KILN_I32);
    kiln_array *by = kiln_from_host((int32_t[]){14}, KILN_SHAPE(1), KILN_I32);
    EXPECT_OK(kiln_launch(module, "scale", kiln_grouped(KILN_GRID(THREADS), KILN_GRID(THREADS)), out, by));
    EXPECT_OK(kiln_to_host(out, KILN_I32, got, sizeof got));
    for (int i = 0; i < THREADS; i++) EXPECT(got[i] == 42);
}
