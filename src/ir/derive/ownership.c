/* Proves that threads, or the turns of a loop, keep to elements of their own. */
#include "ir/derive/subscripts.h"

/* Keeps the subscripts that are equal in all the accesses with this op, or with any for IR_OP_COUNT.
 * Neighbours within a record, as in a[3 * i + 1], count as equal: `spans` gives how far they reach. */
static bool find_common(const ir_deriver *d, const ir_buffer *buffer, ir_op op, ir_subscripts *common,
                        int64_t spans[KILN_MAX_RANK]) {
    const ir_instruction *first = NULL;
    int64_t low[KILN_MAX_RANK] = {0}, high[KILN_MAX_RANK] = {0}, distance = 0;
    bool differs[KILN_MAX_RANK] = {0};
    IR_FOR_EACH_NESTED(at, d->function->body) {
        if (!ir_is_access_to(at, buffer) || (op != IR_OP_COUNT && at->op != op)) continue;
        ir_subscripts own;
        if (!ir_find_subscripts(d, at, &own)) return false;
        if (!first) *common = own, first = at;
        if (ir_type_size(at->as.access.type) != ir_type_size(first->as.access.type)) return false;
        for (int i = 0; i < common->count; i++) {
            const ir_value *stride = common->along[i].stride;
            differs[i] |= !ir_find_distance(&common->along[i], ir_subscript_along(&own, stride), &distance);
            low[i] = smaller(low[i], distance);
            high[i] = larger(high[i], distance + (stride ? 0 : at->as.access.count - 1));
        }
    }
    int count = first ? common->count : 0;
    common->count = 0;
    for (int i = 0; i < count; i++) {
        if (differs[i]) continue;
        spans[common->count] = high[i] - low[i] + 1;
        common->along[common->count++] = common->along[i];
    }
    return true;
}

/* ---- Threads ---- */

/* A carried value is the same for threads in one turn, but they may be in different turns. */
static bool is_fixed(const ir_sharing *s, const ir_subscript *subscript) {
    for (int i = 0; i < subscript->rest.count; i++)
        if (ir_variation_of(s, subscript->rest.terms[i].value) != IR_SAME_ALWAYS) return false;
    return true;
}

/* Each axis must step over all that the faster ones reach. */
static bool tells_group_apart(const ir_function *kernel, const ir_subscript *subscript, int64_t span) {
    for (int axis = 0; axis < 3; axis++) {
        if (kernel->group_size[axis] == 1) continue;
        if (magnitude(subscript->local[axis]) < span) return false;
        span += magnitude(subscript->local[axis]) * (kernel->group_size[axis] - 1);
    }
    return true;
}

bool ir_is_unshared(const ir_sharing *s, const ir_buffer *buffer, ir_op op) {
    const ir_function *kernel = s->d->function;
    if (buffer->space == IR_SPACE_PRIVATE) return true;
    ir_subscripts common;
    int64_t spans[KILN_MAX_RANK];
    if (!find_common(s->d, buffer, op, &common, spans)) return false;
    if (buffer->space == IR_SPACE_SHARED)
        return common.count && is_fixed(s, common.along) && tells_group_apart(kernel, common.along, spans[0]);
    for (int axis = 0; axis < kernel->grid_rank; axis++) {
        bool is_told = false;
        for (int i = 0; i < common.count; i++)
            is_told |= is_fixed(s, &common.along[i]) &&
                       magnitude(ir_coefficient_of_thread(kernel, &common.along[i], axis)) >= spans[i];
        if (!is_told) return false;
    }
    return true;
}

/* ---- Turns ---- */

/* A step of 0 would never let the counter that the test compares end the loop. */
static bool always_moves(const ir_deriver *d, const ir_value *value, const ir_instruction *loop) {
    const ir_region *body = loop->regions[0];
    int place = 0;
    while (place < body->carried_count && body->carried[place] != value) place++;
    const ir_value *step = place < body->carried_count ? ir_find_step(loop, place) : NULL;
    if (!step || ir_is_constant(step)) return step && step->bits;
    const ir_instruction *test = ir_condition_of(d, loop)->definition;
    if (!test || !ir_ops[test->op].gives_bool) return false;
    bool is_first = test->operands[0] == value;
    return test->operands[!is_first] == value && !ir_is_inside(test->operands[is_first], loop);
}

static bool tells_turns_apart(const ir_deriver *d, const ir_subscript *subscript, int64_t span,
                              const ir_instruction *loop) {
    const ir_instruction *outermost = loop;
    while (ir_loop_around(outermost)) outermost = ir_loop_around(outermost);
    bool moves = false;
    for (int i = 0; i < subscript->rest.count; i++) {
        struct ir_term term = subscript->rest.terms[i];
        if (!ir_is_inside(term.value, outermost)) continue;
        if (moves || magnitude(term.coefficient) < span || !always_moves(d, term.value, loop)) return false;
        moves = true;
    }
    return moves;
}

/* Without barriers, a thread that sees another's write is in a race, so only its own turns matter. */
static bool has_new_elements_each_turn(const ir_deriver *d, const ir_buffer *buffer,
                                       const ir_instruction *loop) {
    IR_FOR_EACH_NESTED(at, d->function->body) {
        if (at->op == IR_BARRIER || at->op == IR_SUBGROUP_BARRIER) return false;
    }
    ir_subscripts common;
    int64_t spans[KILN_MAX_RANK];
    if (!find_common(d, buffer, IR_OP_COUNT, &common, spans)) return false;
    for (int i = 0; i < common.count; i++)
        if (tells_turns_apart(d, &common.along[i], spans[i], loop)) return true;
    return false;
}

static bool loads_from(const ir_instruction *loop, const ir_buffer *buffer) {
    IR_FOR_EACH_NESTED(at, loop->regions[0]) {
        if (at->op == IR_LOAD && ir_is_access_to(at, buffer)) return true;
    }
    return false;
}

bool ir_is_steady(const ir_sharing *s, const ir_buffer *buffer) {
    bool is_written = false;
    IR_FOR_EACH_NESTED(at, s->d->function->body) {
        if (!ir_is_access_to(at, buffer)) continue;
        if (at->op == IR_ATOMIC || (at->op == IR_LOAD && is_written)) return false;
        if (at->op == IR_LOAD) continue;
        is_written = true;
        for (const ir_instruction *loop = ir_loop_around(at); loop; loop = ir_loop_around(loop))
            if (loads_from(loop, buffer) && !has_new_elements_each_turn(s->d, buffer, loop)) return false;
    }
    return true;
}
