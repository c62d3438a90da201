/* The state of ir_rebuild, whose control flow is in rebuild.c and whose plain instructions are in copy.c. */
#ifndef KILN_IR_REBUILD_H
#define KILN_IR_REBUILD_H

#include "base/table.h"
#include "ir/passes.h"

/* One copy of one source function: the outermost, or one that is inlined. */
typedef struct {
    ir_value **values;   /* What each of its values has become, by id. */
    ir_buffer **buffers; /* The same for buffers, as they are needed. */
    struct join *on_return;
    struct loop_scope *loops;
    const ir_position *call_position;
    bool is_math;
} ir_frame;

typedef struct {
    ir_optimiser *optimiser;
    ir_builder b;
    ir_frame *frame;
    table copies;              /* Of the positions, checks and strings that the source points to. */
    int64_t work, wasted_work; /* Instructions copied, and those of them dropped with a failed unrolling. */
} ir_rebuilder;

/* What the value has become. NULL stays NULL. */
ir_value *ir_copy_value(ir_rebuilder *r, const ir_value *value);
ir_buffer *ir_copy_buffer(ir_rebuilder *r, const ir_buffer *buffer);
const ir_position *ir_copy_position(ir_rebuilder *r, const ir_position *position);
/* Builds an instruction that has no region, is no call and ends nothing, and notes what its results are. */
void ir_copy_instruction(ir_rebuilder *r, const ir_instruction *source);

static inline void ir_bind(ir_rebuilder *r, int count, ir_value *const *sources, ir_value *const *copies) {
    for (int i = 0; i < count; i++) r->frame->values[sources[i]->id] = copies[i];
}

#endif
