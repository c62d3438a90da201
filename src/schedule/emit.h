/* Bound terms as IR. A term has one IR value for each point of the unrolled variables that it depends on,
 * and is emitted in the outermost loop that binds all its step variables. */
#ifndef KILN_SCHEDULE_EMIT_H
#define KILN_SCHEDULE_EMIT_H

#include "schedule/frame.h"

typedef struct {
    draft *kernel;
    frame *into;
    ir_builder *b;
    variable_set unrolled, steps, open_steps;
    ir_value *variables[MAX_FREE_VARIABLES];
    ir_value ***values; /* By term id: for each point, its parts. NULL until it is emitted. */
    bool *is_store_done;
} emitter;

/* A value for each unrolled variable. */
typedef struct {
    uint8_t digits[MAX_FREE_VARIABLES];
} point;

emitter begin_emitting(draft *kernel, frame *into, ir_builder *b);
/* Declares what the draft writes, and emits the whole of it. */
void emit_stores(emitter *out);

/* ---- For the parts of emission ---- */

typedef ARENA_LIST(term *) root_list;

/* Emits as much of what the roots need as the open loops allow: all of it, if they bind every step. */
void emit_terms(emitter *out, const root_list *roots);

int point_count(const emitter *out, variable_set depends);
/* Moves to the next point of these variables, leaving the others alone. False after the last. */
bool next_point(const emitter *out, variable_set depends, point *at);
ir_value **parts_at(const emitter *out, const term *of, const point *at);
ir_value **new_values(const emitter *out, const term *of);

/* A loop over a span's steps. What is emitted inside it is forgotten when it closes. */
typedef struct {
    const span *over;
    ir_range range;
    ir_value ***outer_values, *outer_counter;
    variable_set outer_steps;
} step_loop;

/* First emits whatever of the roots can be hoisted. A span without steps needs no loop, and gets none. */
step_loop open_loop(emitter *out, const span *over, const root_list *roots, int count, ir_value **carried);
/* `carried` holds the next turn's values, and receives the final ones. */
void close_loop(emitter *out, const step_loop *loop, int count, ir_value **carried);

/* The stores not yet done that run along `over`'s steps, and need no reduction across the columns. */
store_list take_early_stores(emitter *out, const span *over, root_list *roots);

/* access.c */
void emit_load(emitter *out, const term *load);
void emit_exchange(emitter *out, const term *exchange);
void emit_store(emitter *out, draft_store store);

/* division.c */
bool shares_divisor(const emitter *out, const term *of);
void emit_shared_division(emitter *out, const term *of);

/* fold.c */
void emit_unrolled_fold(emitter *out, const term *reduce);
/* Reductions over one span, none of which needs another. */
void emit_folds(emitter *out, const root_list *reductions);

#endif
