/* What `sim` catches, and what it must let pass. */
#include "sketch.h"

#include <stdlib.h>

/* The cases below count on subgroups of 32. */
__attribute__((constructor)) static void choose_width(void) { setenv("KILN_SIM_WIDTH", "32", 1); }

static const uint32_t zeros[256];
static uint32_t got[256];

static void sketch_on_sim(const char *name) {
    EXPECT_OK(kiln_set_device("sim"));
    sketch(name);
}

#define EXPECT_FAULT(call, words) EXPECT_ERROR(call, KILN_ERROR_ASSERTION, words)
#define EXPECT_MENTION(words) EXPECT(strstr(kiln_error_text(), words))
#define IS(x, number) OP(EQUAL, x, U32(number))

/* Keeps a value from being optimised away. */
static void keep(ir_value *value) { STORE(global("kept", sizeof zeros, NULL), GLOBAL_ID, value); }

TEST(a_write_out_of_bounds_is_skipped_and_reported_once_with_its_place) {
    sketch_on_sim("overrun");
    ir_buffer *out = global("out", 40L * 4, zeros);
    b->position = &(ir_position){"demo.c", "out[i] = 1", 7, 5};
    STORE(out, GLOBAL_ID, U32(1));
    EXPECT_OK(launch_sketch((launch_extents){{2, 1, 1}, {32, 1, 1}, 0}));
    EXPECT_FAULT(fetch(out, got), "out of bounds in kernel overrun: thread 8 of group 1 writes out[40]");
    EXPECT_MENTION("at demo.c:7:5 in `out[i] = 1`");
    EXPECT_MENTION("from 0 to 39");
    EXPECT_OK(kiln_synchronize());
    EXPECT_OK(fetch(out, got));
    EXPECT(got[39] == 1);
}

TEST(bounds_are_those_of_the_allocation_that_the_buffer_points_into) {
    sketch_on_sim("underrun");
    ir_buffer *middle = alias("middle", global("whole", 40, zeros), 16);
    keep(LOAD(middle, ir_unary(b, IR_NEGATE, ir_convert(b, IR_I32, LOCAL_ID))));
    EXPECT_OK(run(1, 5));
    EXPECT_FAULT(run(1, 6), "reads middle[-5]");
    EXPECT_MENTION("from -4 to 5");
}

TEST(an_index_so_large_that_its_address_wraps_is_out_of_bounds) {
    sketch_on_sim("wrap");
    keep(LOAD(global("in", 4, zeros), parameter(IR_I64, (uint64_t)1 << 62)));
    EXPECT_FAULT(run(1, 1), "in[4611686018427387904]");
}

TEST(shared_and_private_memory_have_bounds_and_start_unwritten) {
    for (ir_space space = IR_SPACE_SHARED; space <= IR_SPACE_PRIVATE; space++) {
        sketch_on_sim("local");
        ir_buffer *local = ir_add_buffer(b->function, space, "local", 12);
        WHEN(IS(GROUP_ID, 0)) STORE(local, LOCAL_ID, U32(1));
        keep(LOAD(local, LOCAL_ID));
        EXPECT_OK(run(1, 3));
        EXPECT_FAULT(run(1, 4), "out of bounds in kernel local: thread 3 of group 0 writes local[3]");
        EXPECT_FAULT(run(2, 3), "uninitialised memory in kernel local: thread 0 of group 1 reads local[0]");
    }
}

TEST(a_misaligned_wide_load_is_caught) {
    sketch_on_sim("misaligned");
    keep(ir_load(b, (ir_access){global("in", 64, zeros), IR_U32, 4, .offset = 0},
                 OP(MULTIPLY, LOCAL_ID, U32(2)), NULL)[3]);
    EXPECT_FAULT(run(1, 2), "8 past a multiple of 16");
}

TEST(a_use_after_free_is_caught_even_after_another_allocation) {
    sketch_on_sim("late");
    ir_buffer *gone = global("gone", sizeof zeros, zeros);
    free_memory_of(gone);
    keep(LOAD(gone, LOCAL_ID));
    EXPECT_FAULT(run(1, 1), "use after free in kernel late: thread 0 of group 0 reads gone[0]");
}

/* The verifier refuses such a kernel, so this one goes straight to the back end. */
TEST(a_write_to_a_read_only_buffer_is_caught) {
    sketch_on_sim("scribble");
    ir_buffer *in = ir_add_buffer(b->function, IR_SPACE_GLOBAL, "in", 0);
    STORE(in, LOCAL_ID, U32(1));
    ir_return(b, 0, NULL);
    in->read_only = true;
    static native_device sim;
    static native_kernel loaded;
    native_stream on;
    device_address address;
    EXPECT_OK(sim_back_end.open_device(0, &sim, &(device_abilities){0}));
    EXPECT_OK(sim_back_end.open_stream(sim, &on));
    EXPECT_OK(sim_back_end.allocate(sim, 4, &address));
    EXPECT_OK(sim_back_end.load_kernel(sim, &(prepared_kernel){.function = b->function}, &loaded));
    EXPECT_OK(sim_back_end.launch(on, loaded, &(launch_extents){{1, 1, 1}, {1, 1, 1}, 0}, &address, 1));
    EXPECT_FAULT(sim_back_end.synchronize(on), "a write to read-only memory in kernel scribble");
}

TEST(read_only_memory_cannot_change_through_another_buffer) {
    sketch_on_sim("aliased");
    ir_buffer *out = global("out", 4, zeros), *in = alias("in", out, 0);
    in->read_only = true;
    STORE(out, LOCAL_ID, U32(1));
    keep(LOAD(in, LOCAL_ID));
    EXPECT_FAULT(run(1, 1), "read-only memory");
    EXPECT_MENTION("wrote through out");
}

TEST(unwritten_bytes_stay_unwritten_through_a_copy) {
    sketch_on_sim("unwritten");
    ir_buffer *source = global("source", 100, NULL), *copy = global("copy", 100, zeros);
    EXPECT_OK(upload(test_stream(), memory_of(source), 3, zeros, 43));
    EXPECT_OK(copy_buffer(test_stream(), memory_of(copy), 8, memory_of(source), 3, 70));
    keep(LOAD(copy, LOCAL_ID));
    EXPECT_OK(run(1, 12));
    EXPECT_FAULT(run(1, 25), "uninitialised memory in kernel unwritten: thread 12 of group 0 reads copy[12]");
}

TEST(wrapped_memory_is_written_and_has_bounds_until_it_is_let_go) {
    sketch_on_sim("wrapped");
    ir_buffer *anchor = global("anchor", 4, zeros);
    buffer *wrapper;
    EXPECT_OK(wrap_buffer(stream_device(test_stream()), (uintptr_t)zeros, 32, NULL, NULL, &wrapper));
    keep(LOAD(alias("host", anchor, (uintptr_t)zeros - buffer_address(memory_of(anchor))), LOCAL_ID));
    EXPECT_OK(run(1, 8));
    EXPECT_OK(launch_sketch((launch_extents){{1, 1, 1}, {9, 1, 1}, 0}));
    free_buffer(wrapper);
    EXPECT_FAULT(kiln_synchronize(), "host[8]");
    EXPECT_FAULT(run(1, 1), "in no allocation");
}

/* Each thread writes its own element, then reads that of thread ^ distance. */
static kiln_status exchange(ir_space space, void (*between)(ir_builder *b), uint32_t distance) {
    sketch_on_sim("exchange");
    ir_buffer *slots = space == IR_SPACE_SHARED ? shared("slots", 256) : global("slots", 256, zeros);
    STORE(slots, LOCAL_ID, LOCAL_ID);
    if (between) between(b);
    keep(LOAD(slots, OP(XOR, LOCAL_ID, U32(distance))));
    return run(1, 64);
}

TEST(a_read_of_another_threads_write_needs_a_barrier_that_covers_both) {
    for (ir_space space = IR_SPACE_GLOBAL; space <= IR_SPACE_SHARED; space++) {
        EXPECT_FAULT(exchange(space, NULL, 1),
                     "data race in kernel exchange: thread 0 of group 0 reads slots[1]");
        EXPECT_MENTION("which thread 1 of group 0 wrote");
        EXPECT_OK(exchange(space, ir_subgroup_barrier, 1));
        EXPECT_FAULT(exchange(space, ir_subgroup_barrier, 32), "thread 32 of group 0 wrote");
        EXPECT_OK(exchange(space, ir_barrier, 32));
    }
}

TEST(a_write_races_with_any_of_many_readers) {
    for (uint32_t writer = 0; writer < 64; writer += 21) {
        sketch_on_sim("overwrite");
        ir_buffer *cell = global("cell", 4, zeros);
        keep(LOAD(cell, U32(0)));
        ir_subgroup_barrier(b);
        WHEN(IS(LOCAL_ID, writer)) STORE(cell, U32(0), U32(1));
        EXPECT_FAULT(run(1, 64), "of group 0 read");
    }
}

TEST(stores_to_one_place_race_only_if_their_values_differ) {
    sketch_on_sim("agree");
    ir_buffer *cell = global("cell", 4, NULL);
    STORE(cell, U32(0), OP(DIVIDE, GLOBAL_ID, U32(64)));
    keep(ir_load_one(b, alias("same", cell, 0), IR_U32, U32(0), NULL));
    EXPECT_OK(run(2, 32));
    EXPECT_FAULT(run(3, 32), "thread 0 of group 2 writes cell[0]");
    EXPECT_MENTION("thread 0 of group 0 wrote");
}

TEST(neighbouring_bytes_do_not_race) {
    sketch_on_sim("bytes");
    STORE(global("bytes", 128, NULL), GLOBAL_ID, ir_convert(b, IR_U8, GLOBAL_ID));
    EXPECT_OK(run(2, 64));
}

static kiln_status hand_over(bool fences, ir_scope scope, bool waits) {
    sketch_on_sim("hand_over");
    ir_buffer *data = global("data", 4, NULL), *flag = global("flag", 4, zeros);
    WHEN(IS(GROUP_ID, 0)) {
        STORE(data, U32(0), U32(5));
        if (fences) ir_fence(b, scope);
        ir_store(b, volatile_word(flag), U32(0), NULL, VALUES(U32(1)));
        ir_return(b, 0, NULL);
    }
    if (waits) wait_for_flag(flag, U32(0));
    keep(LOAD(data, U32(0)));
    return run(2, 1);
}

TEST(data_passes_between_groups_only_by_a_fence_and_a_flag) {
    EXPECT_OK(hand_over(true, IR_SCOPE_DEVICE, true));
    EXPECT_FAULT(hand_over(false, IR_SCOPE_DEVICE, true), "thread 0 of group 1 reads data[0]");
    EXPECT_FAULT(hand_over(true, IR_SCOPE_GROUP, true), "data race");
    EXPECT_FAULT(hand_over(true, IR_SCOPE_DEVICE, false), "data race");
}

TEST(waiting_for_a_later_group_is_a_fault_and_not_a_hang) {
    sketch_on_sim("stuck");
    wait_for_flag(global("flag", 4, zeros), U32(0));
    EXPECT_FAULT(run(2, 32), "an endless wait in kernel stuck");
}

TEST(a_barrier_or_shuffle_that_some_threads_miss_is_caught) {
    sketch_on_sim("barrier");
    WHEN(OP(LESS, LOCAL_ID, U32(32))) ir_barrier(b);
    EXPECT_FAULT(run(1, 64), "reaches a barrier without thread 32 of group 0");
    sketch_on_sim("shuffle");
    WHEN(OP(LESS, OP(ADD, LOCAL_ID, GROUP_ID), U32(32)))
    keep(ir_shuffle(b, IR_SHUFFLE_XOR, LOCAL_ID, U32(1)));
    EXPECT_OK(run(1, 64));
    EXPECT_FAULT(run(2, 64), "reaches a shuffle without thread 31 of group 1");
}
