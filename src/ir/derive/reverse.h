/* Reverse mode. One kernel runs the source forwards and then its adjoint backwards. Going back, what is pure
 * or read from unchanged memory is computed again, and the rest is kept from the way forward: outside loops
 * as values, and inside them on a tape. */
#ifndef KILN_IR_DERIVE_REVERSE_H
#define KILN_IR_DERIVE_REVERSE_H

#include "ir/derive/stencil.h"

typedef ARENA_LIST(ir_value *) ir_value_list;

typedef struct {
    bool is_recomputed;
    ir_value *turns;      /* Of a loop: stands for their number, as one more result. */
    ir_value_list record; /* What each of them keeps. */
} ir_construct_plan;

typedef struct {
    bool is_steady, has_unshared_loads, has_unshared_stores;
    bool is_read_once; /* Each element of its shadow is, and nobody wants what is left there. */
} ir_buffer_plan;

/* A stack of 32-bit words for each thread, interleaved so that neighbours' accesses merge. */
typedef struct {
    ir_buffer *words;
    ir_variable height;
    bool *is_needed; /* By id. NULL in a rehearsal, which finds that out. */
    ir_value_list rehearsed_sources, rehearsed_values;
} ir_tape;

typedef struct {
    ir_deriver *d;
    ir_sharing sharing;
    ir_rewriter w;
    ir_construct_plan *constructs; /* By mark. */
    ir_buffer_plan *buffers;       /* By id. */
    ir_value_list kept;            /* So far, in the present turn of the innermost loop. */
    ir_tape tape;
    ir_stencil stencil;
    const ir_offset *shift; /* In a gather: the thread stands in for the one that is this far before it. */
    ir_value **adjoints;    /* By id, and then by direction. NULL is zero. */
} ir_reverser;

/* ---- reverse.c ---- */

void ir_reverse_region(ir_reverser *r, const ir_region *region, const ir_instruction *skipped);

/* ---- updates.c ---- */

void ir_tidy_updates(ir_deriver *d);

/* ---- gather.c ---- */

void ir_build_gather(ir_reverser *r);
/* Takes the adjoint of a load from a gathered array. */
void ir_gather_share(ir_reverser *r, const ir_instruction *load, int element, int direction, ir_value *share);

/* ---- sweep.c: forwards ---- */

void ir_run_forwards(ir_reverser *r, const ir_region *region);
/* Gives the region's values again, apart from those that are kept. */
void ir_recompute(ir_reverser *r, const ir_region *region);
/* Of an instruction without regions. */
bool ir_can_recompute(const ir_reverser *r, const ir_instruction *at);

/* ---- tape.c ---- */

void ir_begin_tape(ir_reverser *r);
void ir_push_record(ir_reverser *r, const ir_value_list *record);
void ir_pop_record(ir_reverser *r, const ir_value_list *record);
/* After a rehearsal whose dead code is gone. */
void ir_choose_taped_values(ir_reverser *r, int value_count);
void ir_report_tape_height(ir_reverser *r);

/* ---- adjoints.c: backwards through one instruction ---- */

static inline ir_value **ir_adjoint_of(const ir_reverser *r, const ir_value *value, int direction) {
    return &r->adjoints[value->id * r->d->request.width + direction];
}
/* Does nothing if the value is not active, or `added` is NULL. */
void ir_add_to_adjoint(ir_reverser *r, const ir_value *value, int direction, ir_value *added);
void ir_reverse_plain(ir_reverser *r, const ir_instruction *at);

#endif
