/* Where a thread is, and what threads do together.
 *
 * A `.sync` instruction waits for the lanes of its mask that have not exited, which are exactly those that
 * must take part, so every mask is full. The active mask would leave out lanes that are merely late. */
#include "emit/ptx/writer.h"

#define ALL_LANES "-1"
enum { WARP_WIDTH = 32 };

static const char *read_special(ptx_writer *w, const char *name, int axis) {
    return ptx_compute(w, IR_U32, "mov.u32", "%%%s.%c", name, "xyz"[axis]);
}

const char *ptx_thread_query(ptx_writer *w, const ir_instruction *query) {
    switch (query->op) {
    case IR_LOCAL_ID: return read_special(w, "tid", query->as.axis);
    case IR_GROUP_ID: return read_special(w, "ctaid", query->as.axis);
    case IR_GROUP_SIZE: return read_special(w, "ntid", query->as.axis);
    case IR_GROUP_COUNT: return read_special(w, "nctaid", query->as.axis);
    default: return ptx_compute(w, IR_U32, "mov.u32", "%%laneid");
    }
}

static const char *compute_last_lane(ptx_writer *w) {
    const char *thread = read_special(w, "tid", 2), *count = read_special(w, "ntid", 2);
    for (int axis = 1; axis >= 0; axis--) {
        const char *size = read_special(w, "ntid", axis);
        ptx_line(w, "mad.lo.u32 %s, %s, %s, %s", thread, thread, size, read_special(w, "tid", axis));
        ptx_line(w, "mul.lo.u32 %s, %s, %s", count, count, size);
    }
    ptx_line(w, "and.b32 %s, %s, %d", thread, thread, -WARP_WIDTH);
    ptx_line(w, "sub.u32 %s, %s, %s", count, count, thread);
    ptx_line(w, "min.u32 %s, %s, %d", count, count, WARP_WIDTH);
    return ptx_compute(w, IR_U32, "sub.u32", "%s, 1", count);
}

/* The last subgroup is short unless the group's size is a multiple of the width. */
static const char *last_lane(ptx_writer *w) {
    const int *size = w->module->kernel->group_size;
    if (size[0] && size[0] * size[1] * size[2] % WARP_WIDTH == 0)
        return ptx_literal(w, IR_U32, WARP_WIDTH - 1);
    if (!w->last_lane) {
        text *resumed = w->code;
        w->code = &w->prologue;
        w->last_lane = compute_last_lane(w);
        w->code = resumed;
    }
    return w->last_lane;
}

/* PTX reads five bits of it. A longer distance leaves the subgroup, which gives what a distance of 0 does. */
static const char *lane_operand(ptx_writer *w, ir_shuffle_kind kind, const ir_value *lane) {
    if (lane->kind == IR_VALUE_CONSTANT)
        return ptx_literal(w, IR_U32,
                           kind == IR_SHUFFLE_INDEX || lane->bits < WARP_WIDTH ? lane->bits % WARP_WIDTH : 0);
    const char *name = ptx_operand(w, lane);
    if (kind == IR_SHUFFLE_INDEX) return name;
    return ptx_select(w, IR_U32, ptx_compute(w, IR_BOOL, "setp.lt.u32", "%s, %d", name, WARP_WIDTH), name,
                      "0");
}

const char *ptx_shuffle(ptx_writer *w, const ir_instruction *shuffle) {
    static const char *const opcodes[] = {[IR_SHUFFLE_INDEX] = "shfl.sync.idx.b32",
                                          [IR_SHUFFLE_XOR] = "shfl.sync.bfly.b32",
                                          [IR_SHUFFLE_UP] = "shfl.sync.up.b32",
                                          [IR_SHUFFLE_DOWN] = "shfl.sync.down.b32"};
    ir_shuffle_kind kind = shuffle->as.shuffle;
    ir_type type = shuffle->operands[0]->type;
    const char *value = ptx_in_register(w, shuffle->operands[0]);
    const char *lane = lane_operand(w, kind, shuffle->operands[1]);
    const char *source =
        PTX_FORMAT(w, "%s, %s, " ALL_LANES, lane, kind == IR_SHUFFLE_UP ? "0" : last_lane(w));
    if (ir_type_size(type) == 8) {
        const char *low = ptx_new_register(w, IR_U32), *high = ptx_new_register(w, IR_U32);
        ptx_line(w, "mov.b64 {%s, %s}, %s", low, high, value);
        low = ptx_compute(w, IR_U32, opcodes[kind], "%s, %s", low, source);
        high = ptx_compute(w, IR_U32, opcodes[kind], "%s, %s", high, source);
        return ptx_compute(w, type, "mov.b64", "{%s, %s}", low, high);
    }
    ir_type bits = type == IR_BOOL ? IR_BOOL : ir_type_size(type) == 2 ? IR_U16 : IR_U32;
    const char *word = ptx_convert(w, IR_U32, bits, value);
    return ptx_convert(w, bits, IR_U32, ptx_compute(w, IR_U32, opcodes[kind], "%s, %s", word, source));
}

const char *ptx_ballot(ptx_writer *w, const ir_instruction *ballot) {
    const char *condition = ptx_in_register(w, ballot->operands[0]);
    return ptx_convert(w, IR_U64, IR_U32,
                       ptx_compute(w, IR_U32, "vote.sync.ballot.b32", "%s, " ALL_LANES, condition));
}

void ptx_synchronize(ptx_writer *w, const ir_instruction *barrier_or_fence) {
    static const char *const levels[] = {
        [IR_SCOPE_GROUP] = "cta", [IR_SCOPE_DEVICE] = "gl", [IR_SCOPE_SYSTEM] = "sys"};
    switch (barrier_or_fence->op) {
    case IR_BARRIER: ptx_line(w, "bar.sync 0"); break;
    case IR_SUBGROUP_BARRIER: ptx_line(w, "bar.warp.sync " ALL_LANES); break;
    default: ptx_line(w, "membar.%s", levels[barrier_or_fence->as.scope]);
    }
}
