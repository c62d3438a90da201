#include "ir/counted_loops.h"

enum { LONGEST_BODY = 64 };

static bool is_invariant(const ir_value *value, const ir_instruction *loop) {
    return !ir_encloses(loop->regions[0], ir_region_of(value));
}

static bool is_short_and_straight(const ir_region *body, const ir_instruction *test) {
    int length = 0;
    IR_FOR_EACH_NESTED(at, body) {
        ir_effect effect = ir_ops[at->op].effect;
        bool is_jump = effect == IR_EFFECT_ENDS && at->op != IR_YIELD;
        if (++length > LONGEST_BODY || at->op == IR_LOOP || effect == IR_EFFECT_COLLECTIVE ||
            (is_jump && at != body->last && at != test->regions[0]->last))
            return false;
    }
    return true;
}

/* `if (...) break;`, after instructions that have no effect. */
static const ir_instruction *find_test(const ir_region *body) {
    const ir_instruction *at = body->first;
    while (ir_ops[at->op].effect == IR_EFFECT_PURE) at = at->next;
    bool is_test = at->op == IR_IF && at->regions[0]->first->op == IR_BREAK &&
                   at->regions[1]->first->op == IR_YIELD && !at->result_count;
    return is_test ? at : NULL;
}

bool ir_is_short_counted_loop(const ir_instruction *loop, ir_counted_loop *found) {
    const ir_region *body = loop->regions[0];
    const ir_instruction *test = find_test(body), *last = body->last;
    if (!test || last->op != IR_CONTINUE || last->as.target != loop) return false;
    const ir_value *leaves = test->operands[0];
    if (!ir_made_by(leaves, IR_LESS) && !ir_made_by(leaves, IR_LESS_EQUAL)) return false;
    const ir_value *limit = leaves->definition->operands[0], *counter = leaves->definition->operands[1];
    int place = 0;
    while (place < body->carried_count && body->carried[place] != counter) place++;
    const ir_instruction *next =
        place < body->carried_count ? ir_made_by(last->operands[place], IR_ADD) : NULL;
    if (!next || !ir_is_integer(counter->type) ||
        (next->operands[0] != counter && next->operands[1] != counter))
        return false;
    *found = (ir_counted_loop){test, place, limit, next->operands[next->operands[0] == counter]};
    return is_invariant(limit, loop) && is_invariant(found->step, loop) && is_short_and_straight(body, test);
}

ir_value *ir_limit_for_turns(ir_builder *b, ir_value *limit, ir_value *step, int turns) {
    ir_type type = limit->type;
    uint64_t sign_bit = (uint64_t)1 << (8 * ir_type_size(type) - 1);
    ir_value *lowered =
        ir_binary(b, IR_SUBTRACT, limit, ir_binary(b, IR_MULTIPLY, step, ir_integer(b, type, turns - 1)));
    ir_value *is_modest =
        ir_binary(b, IR_AND, ir_binary(b, IR_LESS, ir_constant(b, type, 0), step),
                  ir_binary(b, IR_LESS, step, ir_constant(b, type, sign_bit / (uint64_t)turns)));
    return ir_select(b, ir_binary(b, IR_AND, is_modest, ir_binary(b, IR_LESS, lowered, limit)), lowered,
                     ir_constant(b, type, ir_is_signed(type) ? sign_bit : 0));
}
