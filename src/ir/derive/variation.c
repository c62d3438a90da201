/* Finds the values that threads have in common. */
#include "ir/derive/sharing.h"

ir_variation ir_variation_of(const ir_sharing *s, const ir_value *value) {
    return value && value->definition ? s->variations[value->id] : IR_SAME_ALWAYS;
}

ir_value *ir_condition_of(const ir_deriver *d, const ir_instruction *construct) {
    const ir_instruction *test = construct->op == IR_IF ? construct : ir_find_test(construct);
    if (!test) ir_refuse_derivative(d, construct, "a loop that never ends", "Give the loop a way out.");
    return test->operands[0];
}

bool ir_raise_variation(const ir_sharing *s, const ir_value *value, int64_t variation) {
    if (variation <= s->variations[value->id]) return false;
    s->variations[value->id] = (uint8_t)variation;
    return true;
}

static bool fills_subgroups(const ir_deriver *d, int threads) {
    return d->environment->subgroup_width && threads % d->environment->subgroup_width == 0;
}

/* A load varies even at one address, since it gives 0 in a thread that its predicate leaves out. */
static int64_t variation_of_results(const ir_sharing *s, const ir_instruction *at) {
    const int *size = s->d->function->group_size;
    switch (at->op) {
    case IR_LOCAL_ID:
        if (!at->as.axis) return IR_VARIES;
        if (fills_subgroups(s->d, at->as.axis == 1 ? size[0] : size[0] * size[1])) return IR_SAME_IN_SUBGROUP;
        return size[0] > 1 && s->d->environment->subgroup_width % size[0] == 0 ? IR_SAME_IN_ROW : IR_VARIES;
    case IR_GROUP_ID: return IR_SAME_IN_GROUP;
    case IR_BALLOT: return IR_SAME_IN_SUBGROUP;
    case IR_LANE_ID:
    case IR_LOAD:
    case IR_ATOMIC:
    case IR_SHUFFLE: return IR_VARIES;
    case IR_LOOP: return ir_variation_of(s, ir_condition_of(s->d, at));
    default: break;
    }
    int64_t greatest = IR_SAME_ALWAYS;
    for (int i = 0; i < at->operand_count; i++)
        greatest = larger(greatest, ir_variation_of(s, at->operands[i]));
    return greatest;
}

static bool follow(const ir_sharing *s, const ir_instruction *at) {
    bool has_changed = false;
    int64_t own = at->result_count ? variation_of_results(s, at) : 0;
    for (int i = 0; i < at->result_count; i++) has_changed |= ir_raise_variation(s, at->results[i], own);
    const ir_instruction *receiver = at->op == IR_LOOP ? at : ir_receiver(at);
    bool begins_turn = at->op == IR_LOOP || at->op == IR_CONTINUE;
    for (int i = 0; receiver && i < at->operand_count; i++) {
        ir_variation given = ir_variation_of(s, at->operands[i]);
        has_changed |= begins_turn ? ir_raise_variation(s, receiver->regions[0]->carried[i],
                                                        larger(given, IR_SAME_IN_GROUP))
                                   : ir_raise_variation(s, receiver->results[i], given);
    }
    return has_changed;
}

void ir_spread_variations(const ir_sharing *s, const ir_region *body) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        IR_FOR_EACH_NESTED(at, body) has_changed |= follow(s, at);
    }
}

ir_sharing ir_find_sharing(const ir_deriver *d) {
    ir_sharing s = {d, NEW_ARRAY(d->scratch, uint8_t, d->function->value_count)};
    ir_spread_variations(&s, d->function->body);
    return s;
}

static bool keeps_lanes_together(const ir_sharing *s, const ir_instruction *at, bool only_loops) {
    while ((at = at->parent->owner))
        if ((!only_loops || at->op == IR_LOOP) &&
            ir_variation_of(s, ir_condition_of(s->d, at)) > IR_SAME_IN_SUBGROUP)
            return false;
    return true;
}

bool ir_is_broadcast(const ir_sharing *s, const ir_instruction *at) {
    return at->op == IR_LOAD && ir_is_active(s->d, at->results[0]) &&
           at->as.access.buffer->space != IR_SPACE_PRIVATE &&
           fills_subgroups(s->d, ir_group_threads(s->d->function)) &&
           ir_variation_of(s, at->operands[IR_INDEX_OPERAND]) != IR_VARIES &&
           keeps_lanes_together(s, at, true);
}

bool ir_is_reached_together(const ir_sharing *s, const ir_instruction *at) {
    return keeps_lanes_together(s, at, false);
}
