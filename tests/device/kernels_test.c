/* What kernels compute, on every device, against the same computation in C. */
#include "sketch.h"

#include "base/floats.h"

enum { THREADS = 200, GROUPS = 3, ALL = THREADS * GROUPS };
static uint32_t got[4 * ALL];
static const uint32_t zeros[4 * ALL];

#define EXPECT_EACH(out, count, expected)                                                      \
    do {                                                                                       \
        EXPECT_OK(fetch(out, got));                                                            \
        for (uint32_t i = 0; i < (count); i++)                                                 \
            EXPECT_THAT(got[i] == (uint32_t)(expected), "element %u is %u, not %u", i, got[i], \
                        (uint32_t)(expected));                                                 \
    } while (0)

static ir_buffer *output(size_t count) { return global("out", count * sizeof *got, zeros); }

static ir_buffer *counting(size_t count) {
    for (uint32_t i = 0; i < count; i++) got[i] = i;
    return global("in", count * sizeof *got, got);
}

static uint32_t subgroup_width(void) {
    return (uint32_t)abilities_of(stream_device(test_stream()))->target.subgroup_width;
}

TEST_ON_EVERY_DEVICE(threads_know_their_place_on_all_three_axes) {
    sketch("places");
    ir_buffer *out = output(5L * 3 * 4 * 2 * 3 * 2);
    ir_value *place = U32(0);
    for (int axis = 2; axis >= 0; axis--)
        place = OP(ADD, OP(MULTIPLY, place, ir_thread_query(b, IR_GROUP_COUNT, axis)),
                   ir_thread_query(b, IR_GROUP_ID, axis));
    for (int axis = 2; axis >= 0; axis--)
        place = OP(ADD, OP(MULTIPLY, place, ir_thread_query(b, IR_GROUP_SIZE, axis)),
                   ir_thread_query(b, IR_LOCAL_ID, axis));
    STORE(out, place, OP(ADD, OP(MULTIPLY, place, U32(100)), ir_thread_query(b, IR_LANE_ID, 0)));
    EXPECT_OK(launch_sketch((launch_extents){{2, 3, 2}, {5, 3, 4}, 0}));
    EXPECT_EACH(out, 720, i * 100 + i % 60 % subgroup_width());
}

TEST_ON_EVERY_DEVICE(a_false_predicate_loads_zero_and_stores_nothing) {
    sketch("predicates");
    ir_buffer *in = counting(100), *out = output(ALL);
    ir_value *i = GLOBAL_ID, *loaded = ir_load_one(b, in, IR_U32, i, OP(LESS, i, parameter(IR_U32, 100)));
    ir_store_one(b, out, i, OP(NOT_EQUAL, OP(REMAINDER, i, U32(3)), U32(0)), OP(ADD, loaded, U32(1)));
    EXPECT_OK(run(GROUPS, THREADS));
    EXPECT_EACH(out, ALL, i % 3 == 0 ? 0 : i < 100 ? i + 1 : 1);
}

TEST_ON_EVERY_DEVICE(wide_accesses_move_consecutive_elements_from_a_negative_index) {
    sketch("wide");
    ir_buffer *in = counting(4L * ALL), *out = output(4L * ALL), *end = alias("end", in, 16L * ALL);
    ir_value *first = OP(MULTIPLY, GLOBAL_ID, U32(4));
    ir_value **v = ir_load(b, (ir_access){end, IR_U32, 4, .offset = -4},
                           ir_unary(b, IR_NEGATE, ir_convert(b, IR_I32, first)), NULL);
    ir_store(b, (ir_access){out, IR_U32, 4, .offset = 0}, first, NULL, VALUES(v[3], v[2], v[1], v[0]));
    EXPECT_OK(run(GROUPS, THREADS));
    EXPECT_EACH(out, 4 * ALL, 4 * ALL - 1 - i);
}

TEST_ON_EVERY_DEVICE(any_byte_but_zero_loads_as_true) {
    sketch("truths");
    ir_buffer *in = global("in", 4, (uint8_t[]){0, 1, 2, 128}), *out = output(4);
    STORE(out, LOCAL_ID, ir_convert(b, IR_U32, ir_load_one(b, in, IR_BOOL, LOCAL_ID, NULL)));
    EXPECT_OK(run(1, 4));
    EXPECT_EACH(out, 4, i > 0);
}

static uint32_t fibonacci(uint32_t n) {
    uint32_t x = 0, y = 1;
    for (; n > 0; n--) y += x, x = y - x;
    return x;
}

TEST_ON_EVERY_DEVICE(each_thread_takes_its_own_number_of_turns_and_swaps_what_it_carries) {
    sketch("fibonacci");
    ir_buffer *out = output(ALL);
    ir_range range =
        ir_begin_range(b, U32(0), OP(REMAINDER, GLOBAL_ID, U32(41)), U32(1), 2, VALUES(U32(1), U32(0)));
    ir_value **last =
        ir_end_range(b, &range, VALUES(OP(ADD, range.carried[0], range.carried[1]), range.carried[0]));
    STORE(out, GLOBAL_ID, last[1]);
    EXPECT_OK(run(GROUPS, THREADS));
    EXPECT_EACH(out, ALL, fibonacci(i % 41));
}

TEST_ON_EVERY_DEVICE(a_call_has_its_own_private_memory_and_returns_early) {
    sketch("calls");
    ir_builder caller = *b;
    *b = ir_begin_function(caller.function->memory, "pick", false);
    ir_function *pick = b->function;
    pick->out_of_line = true;
    ir_value *x = ir_add_parameter(pick, IR_U32);
    ir_buffer *squares = ir_add_buffer(pick, IR_SPACE_PRIVATE, "squares", 20);
    ir_buffer *primes = ir_add_buffer(pick, IR_SPACE_CONSTANT, "primes", 12);
    static const uint32_t table[] = {2, 3, 5};
    primes->data = table;
    WHEN(OP(LESS, x, U32(3))) ir_return(b, 1, VALUES(LOAD(primes, x)));
    for (int k = 0; k < 5; k++) STORE(squares, U32(k), OP(ADD, x, U32((int64_t)k * k)));
    ir_return(b, 1, VALUES(LOAD(squares, OP(REMAINDER, x, U32(5)))));
    *b = caller;
    ir_buffer *out = output(ALL);
    ir_value *first = ir_call(b, pick, VALUES(GLOBAL_ID))[0];
    STORE(out, GLOBAL_ID, OP(ADD, first, ir_call(b, pick, VALUES(U32(1)))[0]));
    EXPECT_OK(run(GROUPS, THREADS));
    EXPECT_EACH(out, ALL, 3 + (i < 3 ? table[i] : i + i % 5 * (i % 5)));
}

TEST_ON_EVERY_DEVICE(a_barrier_passes_shared_memory_between_the_threads_that_have_not_returned) {
    sketch("reverse");
    ir_buffer *out = output(ALL), *fixed = shared("fixed", 4L * 150), *sized = shared("sized", 0);
    ir_instruction *branch = ir_begin_if(b, OP(LESS, LOCAL_ID, U32(150)), false);
    STORE(fixed, LOCAL_ID, GLOBAL_ID);
    STORE(sized, LOCAL_ID, U32(1000));
    ir_barrier(b);
    ir_value *mirror = OP(SUBTRACT, U32(149), LOCAL_ID);
    STORE(out, GLOBAL_ID, OP(ADD, LOAD(fixed, mirror), LOAD(sized, mirror)));
    ir_yield(b, 0, NULL);
    ir_begin_else(b, branch);
    ir_return(b, 0, NULL);
    ir_end(b, branch);
    EXPECT_OK(launch_sketch((launch_extents){{GROUPS, 1, 1}, {THREADS, 1, 1}, 4 * 150}));
    EXPECT_EACH(out, ALL, i % THREADS < 150 ? 1000 + i / THREADS * THREADS + 149 - i % THREADS : 0);
}

static uint32_t shuffled(ir_shuffle_kind kind, uint32_t thread, uint32_t width) {
    int own = (int)(thread % width);
    int sources[] = {[IR_SHUFFLE_INDEX] = 37 % (int)width,
                     [IR_SHUFFLE_XOR] = own ^ 5,
                     [IR_SHUFFLE_UP] = own - 5,
                     [IR_SHUFFLE_DOWN] = own + 5};
    return sources[kind] < 0 || sources[kind] >= (int)width ? thread : thread - own + sources[kind];
}

TEST_ON_EVERY_DEVICE(shuffles_stay_within_the_subgroup) {
    sketch("shuffles");
    ir_buffer *out = output(4L * 128);
    for (ir_shuffle_kind kind = 0; kind < 4; kind++) {
        ir_value *wide =
            ir_shuffle(b, kind, ir_convert(b, IR_F64, LOCAL_ID), U32(kind == IR_SHUFFLE_INDEX ? 37 : 5));
        STORE(out, OP(ADD, LOCAL_ID, U32(128L * kind)), ir_convert(b, IR_U32, wide));
    }
    EXPECT_OK(run(1, 128));
    EXPECT_EACH(out, 4 * 128, shuffled(i / 128, i % 128, subgroup_width()));
}

static uint64_t votes(uint32_t thread, uint32_t width) {
    uint64_t bits = 0;
    for (uint32_t lane = 0, voter = thread - thread % width; lane < width; lane++, voter++)
        bits |= (uint64_t)(voter < 100 && voter % 3 == 0) << lane;
    return bits;
}

TEST_ON_EVERY_DEVICE(a_ballot_counts_only_threads_that_have_not_returned) {
    sketch("ballot");
    ir_buffer *out = output(200);
    WHEN(OP(LESS_EQUAL, U32(100), LOCAL_ID)) ir_return(b, 0, NULL);
    STORE(out, LOCAL_ID, ir_ballot(b, OP(EQUAL, OP(REMAINDER, LOCAL_ID, U32(3)), U32(0))));
    EXPECT_OK(run(1, 128));
    EXPECT_EACH(out, 200, votes(i / 2, subgroup_width()) >> i % 2 * 32);
}

TEST_ON_EVERY_DEVICE(atomics_combine_every_thread) {
    sketch("atomics");
    ir_buffer *out = global("out", 40, (uint32_t[]){0, 9999, 0, UINT32_MAX, 0, 0, 7, 5, 0, 0});
    ir_value *id = OP(ADD, GLOBAL_ID, U32(1));
    for (ir_atomic_kind kind = IR_ATOMIC_ADD; kind <= IR_ATOMIC_XOR; kind++)
        ir_atomic(b, (ir_access){out, IR_U32, 1, .atomic = kind}, U32(kind), NULL, id, NULL);
    ir_value *swapped =
        ir_atomic(b, (ir_access){out, IR_U32, 1, .atomic = IR_ATOMIC_EXCHANGE}, U32(6), NULL, U32(0), NULL);
    ir_value *old = ir_atomic(b, (ir_access){out, IR_U32, 1, .atomic = IR_ATOMIC_COMPARE_EXCHANGE}, U32(7),
                              NULL, U32(0), U32(5));
    ir_atomic(b, (ir_access){out, IR_U32, 1, .atomic = IR_ATOMIC_ADD}, U32(8), NULL, OP(ADD, swapped, old),
              NULL);
    ir_atomic(b, (ir_access){out, IR_F32, 1, .atomic = IR_ATOMIC_ADD}, U32(9), NULL, ir_real(b, IR_F32, 0.5),
              NULL);
    EXPECT_OK(run(GROUPS, THREADS));
    const uint32_t expected[] = {600 * 601 / 2, 1, 600, 0, 1023, 600, 0, 0, 12, f32_bits(300)};
    EXPECT_EACH(out, 10, expected[i]);
}

TEST_ON_EVERY_DEVICE(a_group_can_wait_for_what_an_earlier_group_publishes) {
    sketch("chain");
    ir_buffer *out = output(20), *flags = global("flags", 80, zeros);
    WHEN(OP(NOT_EQUAL, LOCAL_ID, U32(0))) ir_return(b, 0, NULL);
    ir_value *has_earlier = OP(LESS, U32(0), GROUP_ID), *earlier = OP(SUBTRACT, GROUP_ID, U32(1));
    WHEN(has_earlier) wait_for_flag(flags, earlier);
    ir_fence(b, IR_SCOPE_DEVICE);
    STORE(out, GROUP_ID, OP(ADD, ir_load_one(b, out, IR_U32, earlier, has_earlier), GROUP_ID));
    ir_fence(b, IR_SCOPE_DEVICE);
    ir_store(b, volatile_word(flags), GROUP_ID, NULL, VALUES(U32(1)));
    EXPECT_OK(run(20, 64));
    EXPECT_EACH(out, 20, i * (i + 1) / 2);
}

#ifdef __x86_64__
TEST_ON_EVERY_DEVICE(a_caller_that_flushes_subnormals_and_rounds_up_changes_nothing_and_is_not_changed) {
    enum { FLUSHES_AND_ROUNDS_UP = 0x1f80 | 0x8040 | 0x4000 };
    sketch("tiny");
    ir_buffer *out = output(2);
    STORE(out, U32(0), OP(MULTIPLY, parameter(IR_F32, 6), ir_real(b, IR_F32, 0.5)));
    STORE(out, U32(1), OP(ADD, parameter(IR_F32, f32_bits(1)), ir_real(b, IR_F32, 1e-10)));
    unsigned before = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(FLUSHES_AND_ROUNDS_UP);
    kiln_status status = run(1, 1);
    unsigned after = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(before);
    EXPECT(status == KILN_OK && (after & ~(unsigned)0x3f) == FLUSHES_AND_ROUNDS_UP);
    EXPECT_EACH(out, 2, i ? f32_bits(1) : 3);
}
#endif

TEST_ON_EVERY_DEVICE(a_failed_check_is_reported_once_with_its_values) {
    static const ir_check check = {KILN_ERROR_INDEX, "index {} is not below {}", "Use a smaller index."};
    sketch("lookup");
    ir_buffer *out = output(ALL);
    ir_require(b, OP(NOT_EQUAL, GLOBAL_ID, U32(417)), &check, 2,
               VALUES(ir_convert(b, IR_I64, GLOBAL_ID), ir_integer(b, IR_I64, -3)));
    STORE(out, GLOBAL_ID, U32(1));
    EXPECT_OK(launch_sketch((launch_extents){{GROUPS, 1, 1}, {THREADS, 1, 1}, 0}));
    EXPECT_ERROR(fetch(out, got), KILN_ERROR_INDEX, "index 417 is not below -3 (kernel lookup, thread 417");
    EXPECT(!strcmp(kiln_last_error()->remedy, "Use a smaller index."));
    EXPECT_OK(kiln_synchronize());
    EXPECT_EACH(out, ALL, 1);
    EXPECT_ERROR(run(GROUPS, THREADS), KILN_ERROR_INDEX, "index 417");
}

TEST_ON_EVERY_DEVICE(kernels_with_the_same_code_are_each_reported_by_their_own_name) {
    static const ir_check check = {KILN_ERROR_ASSERTION, "it is odd", "Make it even."};
    const char *const names[] = {"castor", "pollux", "castor"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        sketch(names[i]);
        ir_require(b, OP(EQUAL, LOCAL_ID, U32(0)), &check, 0, NULL);
        EXPECT_ERROR(run(1, 2), KILN_ERROR_ASSERTION, names[i]);
    }
}

TEST_ON_EVERY_DEVICE(the_same_code_is_compiled_once_and_every_launch_and_copy_is_counted) {
    kiln_stats before = kiln_get_stats();
    for (uint32_t turn = 0; turn < 3; turn++) {
        sketch(turn ? "again" : "first");
        ir_buffer *out = output(1);
        STORE(out, U32(0), OP(XOR, parameter(IR_U32, turn), U32(0x5eed)));
        EXPECT_OK(run(1, 1));
        EXPECT_EACH(out, 1, turn ^ 0x5eed);
    }
    kiln_stats after = kiln_get_stats();
    EXPECT(after.compilations == before.compilations + 1);
    EXPECT(after.launches == before.launches + 3);
    EXPECT(after.copies == before.copies + 6);
}

TEST_ON_EVERY_DEVICE(a_launch_that_the_device_cannot_run_is_refused_with_its_numbers) {
    sketch("refused");
    STORE(shared("tile", 0), LOCAL_ID, U32(0));
    EXPECT_ERROR(run(1, 1025), KILN_ERROR_VALUE, "1025 x 1 x 1 threads");
    EXPECT_ERROR(run(1, 0), KILN_ERROR_VALUE, "0 x 1 x 1 threads");
    EXPECT_ERROR(run(0, 32), KILN_ERROR_VALUE, "0 x 1 x 1 groups");
    EXPECT_ERROR(launch_sketch((launch_extents){{1, 65536, 1}, {1, 1, 1}, 4}), KILN_ERROR_VALUE, "65536");
    EXPECT_ERROR(launch_sketch((launch_extents){{1, 1, 1}, {1, 1, 1}, 1 << 20}), KILN_ERROR_UNSUPPORTED,
                 "1048576 bytes of shared");
    sketch("fixed");
    memcpy(b->function->group_size, (int[]){64, 1, 1}, sizeof b->function->group_size);
    EXPECT_ERROR(run(1, 32), KILN_ERROR_VALUE, "written for 64 x 1 x 1");
}
