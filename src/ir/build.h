/* Building IR. Call these inside `with_arena` of the function's arena. They fold constants and exact
 * identities as they go, so a result may be an existing value, and they never change a floating result. */
#ifndef KILN_IR_BUILD_H
#define KILN_IR_BUILD_H

#include "ir/ir.h"

typedef struct ir_numbering ir_numbering;

typedef struct {
    ir_function *function;
    ir_region *region;           /* New instructions go at its end... */
    ir_instruction *before;      /* ...or, if this is set, before this one of its instructions. */
    const ir_position *position; /* Given to each new instruction. */
    ir_numbering *numbering;     /* The optimiser's, with which equal values are built once; else NULL. */
} ir_builder;

/* A new function, and a builder for its empty body. */
ir_builder ir_begin_function(arena *memory, const char *name, bool is_kernel);
/* A parameter or a global buffer takes the next slot, and can be added at any time. */
ir_value *ir_add_parameter(ir_function *function, ir_type type);
ir_buffer *ir_add_buffer(ir_function *function, ir_space space, const char *name, size_t bytes);

/* ---- Values ---- */

ir_value *ir_constant(ir_builder *b, ir_type type, uint64_t bits);
/* The number converted to `type`, which may be any type. */
ir_value *ir_integer(ir_builder *b, ir_type type, int64_t value);
ir_value *ir_real(ir_builder *b, ir_type type, double value);
ir_value *ir_truth(ir_builder *b, bool value);

/* An arithmetic or math op. */
ir_value *ir_apply(ir_builder *b, ir_op op, ir_value *const *operands);
ir_value *ir_unary(ir_builder *b, ir_op op, ir_value *x);
ir_value *ir_binary(ir_builder *b, ir_op op, ir_value *x, ir_value *y);
ir_value *ir_select(ir_builder *b, ir_value *condition, ir_value *if_true, ir_value *if_false);
/* Between any two types, rounding once. To bool it is `x != 0`. Between integers it wraps. From a float to
 * an integer it truncates and saturates, and NaN gives 0. */
ir_value *ir_convert(ir_builder *b, ir_type to, ir_value *x);
/* Between types of one size, other than bool. */
ir_value *ir_bit_cast(ir_builder *b, ir_type to, ir_value *x);

/* LOCAL_ID, GROUP_ID, GROUP_SIZE, GROUP_COUNT, LANE_ID or SUBGROUP_WIDTH, as a u32. Subgroups are runs of
 * threads in a group, counted with axis 0 fastest. */
ir_value *ir_thread_query(ir_builder *b, ir_op op, int axis);
/* The group's i64 id in the whole grid, of which this launch may be a part. */
ir_value *ir_group_in_grid(ir_builder *b, int axis);

/* ---- Memory. Where the predicate, which may be NULL, is false, nothing is touched and results are 0. ----
 */

/* Returns `access.count` values. */
ir_value **ir_load(ir_builder *b, ir_access access, ir_value *index, ir_value *predicate);
void ir_store(ir_builder *b, ir_access access, ir_value *index, ir_value *predicate, ir_value *const *values);
ir_value *ir_load_one(ir_builder *b, ir_buffer *buffer, ir_type type, ir_value *index, ir_value *predicate);
void ir_store_one(ir_builder *b, ir_buffer *buffer, ir_value *index, ir_value *predicate, ir_value *value);
/* Relaxed, on one 32- or 64-bit element of global or shared memory. Returns the old value. `expected` is
 * NULL but for COMPARE_EXCHANGE, which compares bits, and is then the last operand. */
ir_value *ir_atomic(ir_builder *b, ir_access access, ir_value *index, ir_value *predicate, ir_value *value,
                    ir_value *expected);
void ir_fence(ir_builder *b, ir_scope scope);

/* ---- Threads together. Every thread of the group or subgroup that has not returned must take part. ---- */

/* Each also orders the memory accesses of the threads that take part. */
void ir_barrier(ir_builder *b);
void ir_subgroup_barrier(ir_builder *b);
/* The `value`, of any type, of lane `lane` modulo the width, own ^ lane, own - lane or own + lane. `lane`
 * is a u32. A source outside the subgroup gives the thread's own value. */
ir_value *ir_shuffle(ir_builder *b, ir_shuffle_kind kind, ir_value *value, ir_value *lane);
/* A u64 with a bit for each lane whose condition holds. */
ir_value *ir_ballot(ir_builder *b, ir_value *condition);

/* In a kernel only. If `holds` is false, records the failure for the next wait to report, and carries on.
 * `check` must live as long as the function. The operands are `holds`, then the values. */
void ir_require(ir_builder *b, ir_value *holds, const ir_check *check, int count, ir_value *const *values);

/* ---- Control flow ---- */

/* The callee may live in another arena that outlasts this one. Returns its results. */
ir_value **ir_call(ir_builder *b, const ir_function *callee, ir_value *const *arguments);

/* Moves into the then-region. End it, call `ir_begin_else`, end that, and call `ir_end`. */
ir_instruction *ir_begin_if(ir_builder *b, ir_value *condition, bool rare);
void ir_begin_else(ir_builder *b, ir_instruction *branch);
/* Moves into the body, whose `carried` values start as `initial`. It repeats until a BREAK. */
ir_instruction *ir_begin_loop(ir_builder *b, int count, ir_value *const *initial);
/* Moves to just after the IF or LOOP, and returns its results: what its YIELDs or BREAKs give. A region of
 * an IF that has not been ended yields nothing, so a plain `if` is `ir_begin_if`, its body and `ir_end`. */
ir_value **ir_end(ir_builder *b, ir_instruction *branch_or_loop);

/* Each ends the current region. The first YIELD, BREAK or RETURN fixes the types of the results. */
void ir_yield(ir_builder *b, int count, ir_value *const *values);
void ir_break(ir_builder *b, ir_instruction *loop, int count, ir_value *const *values);
void ir_continue(ir_builder *b, ir_instruction *loop, ir_value *const *carried);
void ir_return(ir_builder *b, int count, ir_value *const *values);
bool ir_region_is_ended(const ir_region *region);

/* for (counter = start; counter < end; counter += step), carrying `count` more values. */
typedef struct {
    ir_instruction *loop;
    ir_value *counter, *step;
    ir_value **carried;
} ir_range;
ir_range ir_begin_range(ir_builder *b, ir_value *start, ir_value *end, ir_value *step, int count,
                        ir_value *const *initial);
/* `next` is what the next turn carries. Returns the last of these. */
ir_value **ir_end_range(ir_builder *b, const ir_range *range, ir_value *const *next);

#endif
