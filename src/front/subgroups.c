/* Reductions over the lanes of a subgroup. They pair blocks of lanes that double in size, so every lane gets
 * the same bits, and lanes that have returned or do not exist are left out. */
#include "front/builtins.h"

enum { WIDEST_SUBGROUP = 64 };

typedef struct {
    ir_builder *b;
    ir_op op;
    ir_value *present; /* A bit for each lane that takes part. */
} lane_reduction;

static ir_value *with(ir_builder *b, ir_op op, ir_value *x, int64_t constant) {
    return ir_binary(b, op, x, ir_integer(b, x->type, constant));
}

static ir_value *join_whole_blocks(const lane_reduction *r, ir_value *value, int size) {
    return ir_binary(r->b, r->op, value,
                     ir_shuffle(r->b, IR_SHUFFLE_XOR, value, ir_integer(r->b, IR_U32, size)));
}

/* Any lane that is present in the other block has that block's total. */
static ir_value *join_partial_blocks(const lane_reduction *r, ir_value *value, int size) {
    ir_builder *b = r->b;
    ir_value *lane = ir_thread_query(b, IR_LANE_ID, 0);
    ir_value *start = with(b, IR_AND, with(b, IR_XOR, lane, size), -size);
    ir_value *from_start = ir_binary(b, IR_SHIFT_RIGHT, r->present, ir_convert(b, IR_U64, start));
    ir_value *others = with(b, IR_AND, ir_convert(b, IR_U32, from_start), ((int64_t)1 << size) - 1);
    ir_value *has_others = with(b, IR_NOT_EQUAL, others, 0);
    ir_value *last =
        ir_binary(b, IR_SUBTRACT, with(b, IR_ADD, start, 31), ir_unary(b, IR_LEADING_ZEROS, others));
    ir_value *total = ir_shuffle(b, IR_SHUFFLE_INDEX, value, ir_select(b, has_others, last, lane));
    return ir_select(b, has_others, ir_binary(b, r->op, value, total), value);
}

static void yield_total(const lane_reduction *r, ir_value *value,
                        ir_value *(*join)(const lane_reduction *r, ir_value *value, int size)) {
    ir_builder *b = r->b;
    ir_value *width = ir_thread_query(b, IR_SUBGROUP_WIDTH, 0);
    for (int size = 1; size < WIDEST_SUBGROUP; size *= 2) {
        ir_instruction *is_done = ir_begin_if(b, with(b, IR_LESS_EQUAL, width, size), false);
        ir_yield(b, 1, &value);
        ir_begin_else(b, is_done);
        ir_yield(b, 1, (ir_value *[]){join(r, value, size)});
        value = ir_end(b, is_done)[0];
    }
    ir_yield(b, 1, &value);
}

c_cell *c_lower_subgroup_reduction(const c_builtin_call *call) {
    ir_builder *b = call->b;
    ir_value *value = call->arguments[0]->value;
    lane_reduction r = {b, c_extreme_op((ir_op)call->detail, value->type), ir_ballot(b, ir_truth(b, true))};
    ir_value *count = ir_convert(b, IR_U32, ir_unary(b, IR_COUNT_ONES, r.present));
    ir_instruction *is_partial =
        ir_begin_if(b, ir_binary(b, IR_LESS, count, ir_thread_query(b, IR_SUBGROUP_WIDTH, 0)), true);
    yield_total(&r, value, join_partial_blocks);
    ir_begin_else(b, is_partial);
    yield_total(&r, value, join_whole_blocks);
    return c_cells_of(call->lowering, 1, ir_end(b, is_partial));
}
