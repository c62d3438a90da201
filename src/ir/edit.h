/* Making, placing and inspecting instructions as they are, for the builder and the passes. */
#ifndef KILN_IR_EDIT_H
#define KILN_IR_EDIT_H

#include "ir/build.h"
#include "ir/op_info.h"

ir_value *ir_new_value(ir_function *function, ir_value_kind kind, ir_type type, ir_instruction *definition);
ir_region *ir_new_region(ir_function *function, ir_instruction *owner);
/* In no region yet. Its results all have `result_type`. With NULL for `operands` the caller fills them. */
ir_instruction *ir_new_instruction(ir_builder *b, ir_op op, int operand_count, ir_value *const *operands,
                                   int result_count, ir_type result_type);
/* At the end of the region if `before` is NULL. */
void ir_insert(ir_instruction *instruction, ir_region *region, ir_instruction *before);
void ir_remove(ir_instruction *instruction);
/* Moves what follows `last_kept` in its region, or all of the region if that is NULL, to the end of `to`. */
void ir_move_tail(ir_region *from, ir_instruction *last_kept, ir_region *to);

/* The instruction after `at` in a walk of `within` that enters nested regions; NULL after the last. */
ir_instruction *ir_walk_on(const ir_instruction *at, const ir_region *within);
/* NOLINTBEGIN(bugprone-macro-parentheses): `at` is a name. */
#define IR_FOR_EACH_NESTED(at, region) \
    for (ir_instruction *at = (region)->first; at; at = ir_walk_on(at, region))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The IF or LOOP to which a YIELD, BREAK or CONTINUE gives its values; NULL for any other op. */
ir_instruction *ir_receiver(const ir_instruction *instruction);
/* NULL for a constant or a parameter. */
const ir_region *ir_region_of(const ir_value *value);
/* Whether `inner` is `outer` or lies in it. NULL stands for the whole function. */
bool ir_encloses(const ir_region *outer, const ir_region *inner);

static inline bool ir_is_constant(const ir_value *value) { return value->kind == IR_VALUE_CONSTANT; }

/* Equal constants are not shared, so they count as the same. Either may be NULL. */
static inline bool ir_is_same(const ir_value *x, const ir_value *y) {
    return x == y ||
           (x && y && ir_is_constant(x) && ir_is_constant(y) && x->type == y->type && x->bits == y->bits);
}

/* The instruction that gives the value, if it is an `op`; otherwise NULL. */
static inline ir_instruction *ir_made_by(const ir_value *value, ir_op op) {
    return value->kind == IR_VALUE_RESULT && value->definition->op == op ? value->definition : NULL;
}

static inline bool ir_is_access(ir_op op) { return op == IR_LOAD || op == IR_STORE || op == IR_ATOMIC; }
static inline bool ir_has_axis(ir_op op) { return op >= IR_LOCAL_ID && op <= IR_GROUP_COUNT; }

/* The first byte of an access, if its index is a constant and it lies within a buffer of known size. */
bool ir_find_constant_place(const ir_access *access, const ir_value *index, size_t *start);

/* Functions in the order in which a walk meets them, so that each callee is visited once. */
typedef ARENA_LIST(const ir_function *) ir_function_list;
/* The function's place in the list, at whose end it is added if it is new. */
int ir_list_function(arena *memory, ir_function_list *list, const ir_function *function);

/* One line, without the instruction's regions. */
void ir_print_instruction(text *out, const ir_instruction *instruction);

#endif
