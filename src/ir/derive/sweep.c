/* The forward sweep of reverse mode, and the same code again where the backward one needs its values. */
#include "ir/derive/reverse.h"

bool ir_can_recompute(const ir_reverser *r, const ir_instruction *at) {
    if (at->op == IR_LOAD) return r->buffers[at->as.access.buffer->id].is_steady;
    return ir_ops[at->op].effect == IR_EFFECT_PURE || at->op == IR_CALL;
}

static void keep(ir_reverser *r, int count, ir_value *const *sources) {
    for (int i = 0; i < count; i++) ARENA_PUSH(r->d->scratch, &r->kept, sources[i]);
}

static void run_instruction(ir_reverser *r, const ir_instruction *at, bool is_first_time);

/* What a side keeps leaves the branch as more results, which are 0 from the other side. */
static void run_branch(ir_reverser *r, const ir_instruction *at, bool is_first_time) {
    ir_builder *b = &r->w.b;
    ir_instruction *branch = ir_begin_if(b, ir_rewritten(&r->w, at->operands[0]), at->as.rare);
    int starts[3] = {r->kept.count}, count = at->result_count;
    for (int side = 0; side < 2; side++) {
        b->region = branch->regions[side];
        for (const ir_instruction *inner = at->regions[side]->first; inner->next; inner = inner->next)
            run_instruction(r, inner, is_first_time);
        starts[side + 1] = r->kept.count;
    }
    int kept_count = starts[2] - starts[0];
    for (int side = 0; side < 2; side++) {
        b->region = branch->regions[side];
        ir_value **values = ir_all_rewritten(&r->w, count, at->regions[side]->last->operands, kept_count);
        for (int i = starts[0]; i < starts[2]; i++)
            values[count + i - starts[0]] = i >= starts[side] && i < starts[side + 1]
                                                ? ir_rewritten(&r->w, r->kept.items[i])
                                                : ir_constant(b, r->kept.items[i]->type, 0);
        ir_yield(b, count + kept_count, values);
    }
    ir_value **results = ir_end(b, branch);
    ir_set_rewritten(&r->w, count, at->results, results);
    if (kept_count) ir_set_rewritten(&r->w, kept_count, r->kept.items + starts[0], results + count);
}

static void record_turn(ir_reverser *r, const ir_instruction *loop, int first_kept) {
    ir_value_list *record = &r->constructs[loop->mark].record;
    for (int i = 0; i < loop->operand_count; i++)
        if (!ir_find_step(loop, i)) keep(r, 1, &loop->regions[0]->carried[i]);
    record->count = 0;
    for (int i = first_kept; i < r->kept.count; i++) ARENA_PUSH(r->d->scratch, record, r->kept.items[i]);
    r->kept.count = first_kept;
    ir_push_record(r, record);
}

static ir_value **operands_and(ir_reverser *r, const ir_instruction *at, ir_value *last) {
    ir_value **values = ir_all_rewritten(&r->w, at->operand_count, at->operands, 1);
    values[at->operand_count] = last;
    return values;
}

static void run_loop(ir_reverser *r, const ir_instruction *at, bool is_first_time) {
    ir_builder *b = &r->w.b;
    const ir_region *body = at->regions[0];
    const ir_instruction *test = ir_find_test(at);
    int count = at->operand_count, first_kept = r->kept.count;
    ir_instruction *loop = ir_begin_loop(b, count + 1, operands_and(r, at, ir_constant(b, IR_I64, 0)));
    ir_value *turn = loop->regions[0]->carried[count];
    ir_set_rewritten(&r->w, count, body->carried, loop->regions[0]->carried);
    for (const ir_instruction *inner = body->first; inner->next; inner = inner->next) {
        if (inner != test) {
            run_instruction(r, inner, is_first_time);
            continue;
        }
        ir_instruction *is_over = ir_begin_if(b, ir_rewritten(&r->w, test->operands[0]), false);
        ir_break(b, loop, at->result_count + 1, operands_and(r, test->regions[0]->first, turn));
        ir_end(b, is_over);
    }
    if (is_first_time) record_turn(r, at, first_kept);
    ir_continue(b, loop, operands_and(r, body->last, ir_with(b, IR_ADD, turn, 1)));
    ir_value **results = ir_end(b, loop);
    ir_set_rewritten(&r->w, at->result_count, at->results, results);
    ir_set_rewritten(&r->w, 1, &r->constructs[at->mark].turns, results + at->result_count);
}

static bool is_recomputed(const ir_reverser *r, const ir_instruction *at) {
    return at->regions[0] ? r->constructs[at->mark].is_recomputed : ir_can_recompute(r, at);
}

static void run_instruction(ir_reverser *r, const ir_instruction *at, bool is_first_time) {
    if (!is_first_time && !is_recomputed(r, at)) return;
    r->w.b.position = at->position;
    if (at->regions[0])
        (at->op == IR_IF ? run_branch : run_loop)(r, at, is_first_time);
    else if (at->op != IR_STORE || !r->buffers[at->as.access.buffer->id].is_steady)
        ir_clone(&r->w, at);
    int axis = r->shift ? ir_axis_of_global_id(r->d->function, at) : -1;
    if (axis >= 0) {
        ir_value **id = &r->w.values[at->results[0]->id];
        *id = ir_with(&r->w.b, IR_SUBTRACT, *id, r->shift->along[axis]);
    }
    if (!is_first_time || is_recomputed(r, at)) return;
    keep(r, at->result_count, at->results);
    if (at->op == IR_LOOP) keep(r, 1, &r->constructs[at->mark].turns);
}

void ir_run_forwards(ir_reverser *r, const ir_region *region) {
    for (const ir_instruction *at = region->first; at->next; at = at->next) run_instruction(r, at, true);
}

void ir_recompute(ir_reverser *r, const ir_region *region) {
    for (const ir_instruction *at = region->first; at->next; at = at->next) run_instruction(r, at, false);
}
