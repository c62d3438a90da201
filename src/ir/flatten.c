/* Runs both sides of a small branch, so that selects can stand in for it. */
#include "ir/passes.h"

enum { LONG_OP_COST = 8 };

/* What is left of the budget; negative if the region cannot run when its branch is not taken. */
static int spend_on(const ir_region *region, int budget) {
    for (const ir_instruction *at = region->first; at && budget >= 0; at = at->next) {
        bool is_plain_load = at->op == IR_LOAD && !(at->as.access.flags & IR_ACCESS_VOLATILE);
        if (ir_ops[at->op].effect != IR_EFFECT_PURE && !is_plain_load) return -1;
        bool is_long = at->op == IR_DIVIDE || at->op == IR_REMAINDER || at->op == IR_SQUARE_ROOT;
        budget -= is_long || ir_is_math(at->op) ? LONG_OP_COST : 1;
    }
    return budget;
}

/* A load may be out of bounds where its side is not taken. */
static void guard_load(ir_builder *b, ir_instruction *load, ir_value *condition, bool negated) {
    ir_value **predicate = &load->operands[IR_PREDICATE_OPERAND];
    ir_value *taken = negated ? ir_unary(b, IR_NOT, condition) : condition;
    *predicate = *predicate ? ir_binary(b, IR_AND, taken, *predicate) : taken;
}

bool ir_flatten_branch(ir_builder *b, ir_instruction *branch, int budget) {
    if (spend_on(branch->regions[1], spend_on(branch->regions[0], budget)) < 0) return false;
    ir_remove(branch);
    for (int side = 0; side < 2; side++)
        for (ir_instruction *moved; (moved = branch->regions[side]->first);) {
            if (moved->op == IR_LOAD) guard_load(b, moved, branch->operands[0], side == 1);
            ir_remove(moved);
            ir_insert(moved, b->region, NULL);
        }
    return true;
}
