#include "schedule/emit.h"

#include <string.h>

static const variable *variable_at(const emitter *out, variable_set set) {
    return out->kernel->bound.indices.free[__builtin_ctzll(set)];
}

int point_count(const emitter *out, variable_set depends) {
    return (int)size_of_set(&out->kernel->bound.indices, depends & out->unrolled);
}

bool next_point(const emitter *out, variable_set depends, point *at) {
    for (variable_set set = depends & out->unrolled; set; set &= set - 1) {
        uint8_t *digit = &at->digits[__builtin_ctzll(set)];
        if (++*digit < variable_at(out, set)->extent) return true;
        *digit = 0;
    }
    return false;
}

ir_value **parts_at(const emitter *out, const term *of, const point *at) {
    int64_t offset = 0, stride = of->part_count;
    for (variable_set set = of->depends & out->unrolled; set; set &= set - 1) {
        offset += stride * at->digits[__builtin_ctzll(set)];
        stride *= variable_at(out, set)->extent;
    }
    return out->values[of->id] + offset;
}

ir_value **new_values(const emitter *out, const term *of) {
    size_t count = (size_t)point_count(out, of->depends) * (size_t)of->part_count;
    return out->values[of->id] = NEW_ARRAY(out->kernel->memory, ir_value *, count);
}

emitter begin_emitting(draft *kernel, frame *into, ir_builder *b) {
    const algebra *indices = &kernel->bound.indices;
    return (emitter){.kernel = kernel,
                     .into = into,
                     .b = b,
                     .unrolled = variables_of_kind(indices, VARIABLE_UNROLLED),
                     .steps = variables_of_kind(indices, VARIABLE_STEP),
                     .values = NEW_ARRAY(kernel->memory, ir_value **, (size_t)kernel->bound.terms.count),
                     .is_store_done = NEW_ARRAY(kernel->memory, bool, (size_t)kernel->bound_stores.count)};
}

static ir_value *variable_value(emitter *out, const term *of, const point *at) {
    variable_kind kind = variable_at(out, of->depends)->kind;
    if (kind == VARIABLE_UNROLLED) return ir_integer(out->b, of->type, at->digits[of->number]);
    if (kind != VARIABLE_THREAD && kind != VARIABLE_GROUP)
        return ir_convert(out->b, of->type, out->variables[of->number]);
    return ir_convert(out->b, of->type,
                      ir_thread_query(out->b, kind == VARIABLE_THREAD ? IR_LOCAL_ID : IR_GROUP_ID, 0));
}

static ir_value *applied_value(ir_builder *b, const term *of, ir_value *const *operands) {
    switch (of->op) {
    case IR_SELECT: return ir_select(b, operands[0], operands[1], operands[2]);
    case IR_CONVERT: return ir_convert(b, of->type, operands[0]);
    case IR_BIT_CAST: return ir_bit_cast(b, of->type, operands[0]);
    default: return ir_apply(b, of->op, operands);
    }
}

static ir_value *checked_value(ir_builder *b, const term *of, ir_value *const *operands) {
    ir_value *is_fine = ir_binary(b, IR_OR, ir_unary(b, IR_NOT, operands[1]), operands[2]);
    ir_require(b, is_fine, of->check, of->operand_count - 3, operands + 3);
    return operands[0];
}

static void emit_point(emitter *out, const term *of, const point *at, ir_value **operands) {
    ir_value **parts = parts_at(out, of, at);
    for (int i = 0; i < of->operand_count; i++) operands[i] = parts_at(out, of->operands[i], at)[0];
    argument meaning = {of->kind == TERM_SCALAR ? ARGUMENT_SCALAR : ARGUMENT_NUMBER, of->where,
                        (uint64_t)of->number};
    switch (of->kind) {
    case TERM_CONSTANT: parts[0] = ir_constant(out->b, of->type, (uint64_t)of->number); break;
    case TERM_VARIABLE: parts[0] = variable_value(out, of, at); break;
    case TERM_APPLY: parts[0] = applied_value(out->b, of, operands); break;
    case TERM_CHECK: parts[0] = checked_value(out->b, of, operands); break;
    case TERM_PICK: parts[0] = parts_at(out, of->operands[0], at)[of->number]; break;
    case TERM_CALL:
        memcpy(parts, ir_call(out->b, of->function, operands), of->part_count * sizeof(ir_value *));
        break;
    default: parts[0] = frame_value(out->into, meaning, of->type); break;
    }
}

static void emit_term(emitter *out, const term *of) {
    new_values(out, of);
    if (of->kind == TERM_LOAD) {
        emit_load(out, of);
    } else if (of->kind == TERM_EXCHANGE) {
        emit_exchange(out, of);
    } else if (shares_divisor(out, of)) {
        emit_shared_division(out, of);
    } else if (of->kind == TERM_REDUCE) {
        emit_unrolled_fold(out, of);
    } else {
        ir_value **operands = NEW_ARRAY(out->kernel->memory, ir_value *, (size_t)of->operand_count);
        point at = {{0}};
        do emit_point(out, of, &at, operands);
        while (next_point(out, of->depends, &at));
    }
}

/* The terms that the roots still need and that the open loops allow, each after its operands. */
static root_list ready_terms(const emitter *out, const root_list *roots) {
    term *const *terms = out->kernel->bound.terms.items;
    int count = 0;
    for (int i = 0; i < roots->count; i++) count = (int)larger(count, roots->items[i]->id + 1);
    bool *is_needed = NEW_ARRAY(out->kernel->memory, bool, (size_t)count);
    for (int i = 0; i < roots->count; i++) is_needed[roots->items[i]->id] = true;
    for (int id = count - 1; id >= 0; id--) {
        is_needed[id] &= !out->values[id];
        for (int i = 0; is_needed[id] && i < terms[id]->operand_count; i++)
            is_needed[terms[id]->operands[i]->id] = true;
    }
    root_list ready = {0};
    for (int id = 0; id < count; id++)
        if (is_needed[id] && !(terms[id]->depends & out->steps & ~out->open_steps))
            ARENA_PUSH(out->kernel->memory, &ready, terms[id]);
    return ready;
}

/* Reductions of one stage over one span share a loop, and so their loads. */
static root_list earliest_folds(const emitter *out, const root_list *ready) {
    root_list folds = {0};
    for (int i = 0; i < ready->count; i++) {
        term *next = ready->items[i];
        if (!next->over) continue;
        if (folds.count && next->stage < folds.items[0]->stage) folds.count = 0;
        if (!folds.count || (next->stage == folds.items[0]->stage && next->over == folds.items[0]->over))
            ARENA_PUSH(out->kernel->memory, &folds, next);
    }
    return folds;
}

/* Loads go first: an assembler will not move them above the branches that math functions have. */
void emit_terms(emitter *out, const root_list *roots) {
    root_list ready = ready_terms(out, roots), loads = {0};
    for (root_list folds; (folds = earliest_folds(out, &ready)).count > 0; ready = ready_terms(out, roots))
        emit_folds(out, &folds);
    for (int i = 0; i < ready.count; i++)
        if (ready.items[i]->kind == TERM_LOAD) ARENA_PUSH(out->kernel->memory, &loads, ready.items[i]);
    root_list first = ready_terms(out, &loads);
    for (int i = 0; i < first.count; i++) emit_term(out, first.items[i]);
    for (int i = 0; i < ready.count; i++)
        if (!out->values[ready.items[i]->id]) emit_term(out, ready.items[i]);
}

step_loop open_loop(emitter *out, const span *over, const root_list *roots, int count, ir_value **carried) {
    step_loop loop = {.over = over, .outer_steps = out->open_steps};
    if (!over->step) return loop;
    variable_set step = over->step->depends;
    out->open_steps &= ~step;
    emit_terms(out, roots);

    const term_set *terms = &out->kernel->bound;
    loop.outer_values = out->values;
    out->values = arena_copy(out->kernel->memory, out->values, terms->terms.count * sizeof *out->values);
    /* An outer loop may run over the same variable. */
    for (int id = 0; id < terms->terms.count; id++)
        if (terms->terms.items[id]->depends & step) out->values[id] = NULL;

    ir_type type = over->steps < INT32_MAX ? IR_I32 : IR_I64;
    ir_value *end = frame_value(out->into, (argument){ARGUMENT_NUMBER, -1, (uint64_t)over->steps}, type);
    loop.range =
        ir_begin_range(out->b, ir_integer(out->b, type, 0), end, ir_integer(out->b, type, 1), count, carried);
    for (int i = 0; i < count; i++) carried[i] = loop.range.carried[i];
    loop.outer_counter = out->variables[__builtin_ctzll(step)];
    out->variables[__builtin_ctzll(step)] = loop.range.counter;
    out->open_steps |= step;
    return loop;
}

void close_loop(emitter *out, const step_loop *loop, int count, ir_value **carried) {
    if (!loop->over->step) return;
    ir_value **results = ir_end_range(out->b, &loop->range, carried);
    for (int i = 0; i < count; i++) carried[i] = results[i];
    out->values = loop->outer_values;
    out->open_steps = loop->outer_steps;
    out->variables[__builtin_ctzll(loop->over->step->depends)] = loop->outer_counter;
}

static store_list take_stores(emitter *out, variable_set steps, bool are_early, root_list *roots) {
    store_list taken = {0};
    for (int i = 0; i < out->kernel->bound_stores.count; i++) {
        draft_store next = out->kernel->bound_stores.items[i];
        if (out->is_store_done[i] || (next.axes & out->steps) != steps ||
            (are_early && next.access->needs_columns))
            continue;
        out->is_store_done[i] = true;
        ARENA_PUSH(out->kernel->memory, &taken, next);
        for (int k = 0; k < next.access->operand_count; k++)
            ARENA_PUSH(out->kernel->memory, roots, next.access->operands[k]);
    }
    return taken;
}

store_list take_early_stores(emitter *out, const span *over, root_list *roots) {
    return over->role == SPAN_COLUMNS && over->step ? take_stores(out, over->step->depends, true, roots)
                                                    : (store_list){0};
}

/* All the values come before any store, because a store may be over what they read. */
static void emit_store_list(emitter *out, const span *along) {
    root_list roots = {0};
    store_list stores = take_stores(out, along->step ? along->step->depends : 0, false, &roots);
    if (stores.count == 0) return;
    step_loop loop = open_loop(out, along, &roots, 0, NULL);
    emit_terms(out, &roots);
    for (int i = 0; i < stores.count; i++) emit_store(out, stores.items[i]);
    close_loop(out, &loop, 0, NULL);
}

void emit_stores(emitter *out) {
    const draft *kernel = out->kernel;
    for (int i = 0; i < kernel->bound_stores.count; i++)
        frame_buffer(out->into, kernel->bound_stores.items[i].access->where, true);
    emit_store_list(out, &(span){0});
    if (kernel->columns && kernel->columns->step) emit_store_list(out, kernel->columns);
}
