/* Samples of threads finding their place and working together. */
#include "emit/corpus.h"

static int group_threads(const sample *s) {
    const uint32_t *size = s->extents.group_size;
    return (int)(size[0] * size[1] * size[2]);
}

static int lane_of(const sample *s, int thread) {
    return thread % group_threads(s) % s->abilities->target.subgroup_width;
}

static uint32_t place_along(const uint32_t extents[3], int axis, int number) {
    for (int i = 0; i < axis; i++) number /= (int)extents[i];
    return (uint32_t)number % extents[axis];
}

static void build_queries(sample *s, ir_type type) {
    (void)type;
    ir_builder *b = &s->b;
    begin_sample(s, (launch_extents){{2, 3, 4}, {5, 3, 6}, 0}, false);
    const launch_extents *e = &s->extents;
    for (int axis = 0; axis < 3; axis++) {
        SHOULD_BE(s, "local id", ir_thread_query(b, IR_LOCAL_ID, axis), place_along(e->group_size, axis, t));
        SHOULD_BE(s, "group id", ir_thread_query(b, IR_GROUP_ID, axis),
                  place_along(e->groups, axis, t / group_threads(s)));
        SHOULD_BE(s, "group size", ir_thread_query(b, IR_GROUP_SIZE, axis), e->group_size[axis]);
        SHOULD_BE(s, "group count", ir_thread_query(b, IR_GROUP_COUNT, axis), e->groups[axis]);
    }
    SHOULD_BE(s, "lane", ir_thread_query(b, IR_LANE_ID, 0), lane_of(s, t));
    SHOULD_BE(s, "width", ir_thread_query(b, IR_SUBGROUP_WIDTH, 0), s->abilities->target.subgroup_width);
}

static int source_thread(const sample *s, ir_shuffle_kind kind, int thread, int64_t operand) {
    int width = s->abilities->target.subgroup_width, own = lane_of(s, thread);
    int64_t lanes[] = {[IR_SHUFFLE_INDEX] = operand % width,
                       [IR_SHUFFLE_XOR] = own ^ operand,
                       [IR_SHUFFLE_UP] = own - operand,
                       [IR_SHUFFLE_DOWN] = own + operand};
    int64_t lane = lanes[kind],
            present = smaller(width, group_threads(s) - (thread % group_threads(s) - own));
    return lane < 0 || lane >= present ? thread : thread - own + (int)lane;
}

/* Wide types get groups whose last subgroup is short. */
static void build_shuffles(sample *s, ir_type type) {
    ir_builder *b = &s->b;
    bool is_ragged = ir_type_size(type) >= 4;
    begin_sample(s, (launch_extents){{2, 1, 1}, {is_ragged ? 21 : 32, 2, 2}, 0}, type != IR_F32);
    GIVEN(s, x, type, hard_value(type, t));
    GIVEN(s, distance, IR_U32, t % 11 ? scrambled((uint64_t)t) % 70 : 0x10001);
    for (int i = IR_SHUFFLE_INDEX; i <= IR_SHUFFLE_DOWN; i++) {
        ir_shuffle_kind kind = (ir_shuffle_kind)i;
        SHOULD_BE(s, "a varying shuffle", ir_shuffle(b, kind, x.value, distance.value),
                  x.bits[source_thread(s, kind, t, (int64_t)distance.bits[t])]);
        for (int fixed = 5; fixed < 100; fixed += 62)
            SHOULD_BE(s, "a fixed shuffle", ir_shuffle(b, kind, x.value, ir_integer(b, IR_U32, fixed)),
                      x.bits[source_thread(s, kind, t, fixed)]);
    }
}

/* Threads leave in pairs, here and there, and a whole subgroup's worth at the end of the group. */
static bool stays(int thread) { return thread / 2 % 3 != 1 && thread < SAMPLE_GROUP_SIZE - 64; }

static uint64_t ballot_of_odd_stayers(const sample *s, int thread) {
    uint64_t bits = 0;
    for (int lane = 0, first = thread - lane_of(s, thread); lane < s->abilities->target.subgroup_width;
         lane++)
        bits |= (uint64_t)(stays(first + lane) && lane % 2) << lane;
    return bits;
}

static void build_exited_lanes(sample *s, ir_type type) {
    ir_builder *b = &s->b;
    begin_plain_sample(s, 1);
    GIVEN(s, leaves, IR_BOOL, !stays(t));
    GIVEN(s, is_odd, IR_BOOL, t % 2);
    GIVEN(s, x, type, scrambled((uint64_t)t));
    ir_instruction *leaving = ir_begin_if(b, leaves.value, false);
    ir_return(b, 0, NULL);
    ir_end(b, leaving);
    SHOULD_BE(s, "ballot", ir_ballot(b, is_odd.value), stays(t) ? ballot_of_odd_stayers(s, t) : UNTOUCHED);
    SHOULD_BE(s, "shuffle", ir_shuffle(b, IR_SHUFFLE_XOR, x.value, ir_integer(b, IR_U32, 1)),
              stays(t) ? x.bits[t ^ 1] : UNTOUCHED);
    ir_buffer *shared = ir_add_buffer(b->function, IR_SPACE_SHARED, "cells", (size_t)s->threads * 8);
    ir_store_one(b, shared, s->thread, NULL, x.value);
    ir_subgroup_barrier(b);
    SHOULD_BE(s, "subgroup barrier",
              ir_load_one(b, shared, type, ir_binary(b, IR_XOR, s->thread, i32(s, 1)), NULL),
              stays(t) ? x.bits[t ^ 1] : UNTOUCHED);
    ir_barrier(b);
    SHOULD_BE(s, "barrier", ir_load_one(b, shared, type, i32(s, 127), NULL),
              stays(t) ? x.bits[127] : UNTOUCHED);
}

const sample_family query_samples = {"queries", build_queries, TYPE_BIT(IR_U32)};
const sample_family shuffle_samples = {"shuffles", build_shuffles,
                                       TYPE_BIT(IR_BOOL) | TYPE_BIT(IR_I8) | TYPE_BIT(IR_F16) |
                                           TYPE_BIT(IR_F32) | TYPE_BIT(IR_I64)};
const sample_family exited_lane_samples = {"exited lanes", build_exited_lanes, TYPE_BIT(IR_U32)};
