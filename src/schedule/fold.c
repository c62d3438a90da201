/* Reductions as IR. */
#include "schedule/combine.h"

/* A sum of more steps than this keeps its rounding errors, which makes it as accurate as a pairwise one. */
enum { LONGEST_PLAIN_SUM = 16 };

static partial operands_at(const emitter *out, const term *reduce, int first, const point *at) {
    partial value = {{0}};
    for (int part = 0; part < reduce->part_count; part++)
        value.parts[part] = parts_at(out, reduce->operands[first + part], at)[0];
    return value;
}

/* The values that one result folds within a step, in the order of their positions. */
static partial *values_in_order(const emitter *out, const term *reduce, point at, int *count) {
    size_t capacity = (size_t)point_count(out, reduce->bound);
    partial *values = NEW_ARRAY(out->kernel->memory, partial, capacity);
    int64_t *positions = NEW_ARRAY(out->kernel->memory, int64_t, capacity);
    *count = 0;
    do {
        int64_t position = 0;
        for (int i = 0; i < reduce->index->count; i++) {
            summand next = reduce->index->summands[i];
            if (next.variable->kind == VARIABLE_UNROLLED)
                position += next.coefficient * at.digits[__builtin_ctzll(next.variable->depends)];
        }
        int slot = (*count)++;
        for (; slot > 0 && positions[slot - 1] > position; slot--) {
            values[slot] = values[slot - 1];
            positions[slot] = positions[slot - 1];
        }
        values[slot] = operands_at(out, reduce, 0, &at);
        positions[slot] = position;
    } while (next_point(out, reduce->bound, &at));
    return values;
}

static void set_result(const emitter *out, const term *reduce, const point *at, partial result) {
    for (int part = 0; part < reduce->part_count; part++)
        parts_at(out, reduce, at)[part] = result.parts[part];
}

void emit_unrolled_fold(emitter *out, const term *reduce) {
    point at = {{0}};
    do {
        int count;
        const partial *values = values_in_order(out, reduce, at, &count);
        partial total = operands_at(out, reduce, reduce->part_count, &at);
        for (int i = 0; i < count; i++) total = combine(out->b, reduce, total, values[i], true);
        set_result(out, reduce, &at, total);
    } while (next_point(out, reduce->depends, &at));
}

static bool is_compensated(const term *reduce) {
    return reduce->op == IR_ADD && ir_is_float(reduce->type) && reduce->over->steps > LONGEST_PLAIN_SUM;
}

/* What a loop carries for each result: its parts, then for a compensated sum the error of each. */
static int carried_per_result(const term *reduce) {
    return reduce->part_count * (1 + is_compensated(reduce));
}

static ir_value **start_fold(emitter *out, const term *reduce, ir_value **carried) {
    partial identity = operands_at(out, reduce, reduce->part_count, &(point){{0}});
    for (int i = 0; i < point_count(out, reduce->depends); i++)
        for (int k = 0; k < carried_per_result(reduce); k++)
            *carried++ = k < reduce->part_count ? identity.parts[k] : ir_real(out->b, reduce->type, 0);
    return carried;
}

static void accumulate(ir_builder *b, const term *reduce, partial added, ir_value **carried) {
    int count = reduce->part_count;
    partial before = {{carried[0], count == 2 ? carried[1] : NULL}};
    partial after = combine(b, reduce, before, added, reduce->over->keeps_order);
    for (int part = 0; part < count; part++) {
        carried[part] = after.parts[part];
        if (!is_compensated(reduce)) continue;
        ir_value *lost = ir_binary(
            b, IR_ADD, ir_binary(b, IR_SUBTRACT, before.parts[part], after.parts[part]), added.parts[part]);
        carried[count + part] = ir_binary(b, IR_ADD, carried[count + part], lost);
    }
}

static ir_value **step_fold(emitter *out, const term *reduce, ir_value **carried) {
    point at = {{0}};
    do {
        int count;
        partial *values = values_in_order(out, reduce, at, &count);
        accumulate(out->b, reduce, combine_all(out->b, reduce, values, count, reduce->over->keeps_order),
                   carried);
        carried += carried_per_result(reduce);
    } while (next_point(out, reduce->depends, &at));
    return carried;
}

/* Once a sum is infinite its error is not a number, and must be left out. */
static ir_value *corrected_sum(ir_builder *b, ir_value *sum, ir_value *error) {
    ir_value *is_finite =
        ir_binary(b, IR_EQUAL, ir_binary(b, IR_SUBTRACT, error, error), ir_real(b, sum->type, 0));
    return ir_select(b, is_finite, ir_binary(b, IR_ADD, sum, error), sum);
}

static ir_value **finish_fold(emitter *out, const term *reduce, ir_value **carried, partial_set *set) {
    int count = point_count(out, reduce->depends);
    *set = (partial_set){reduce, count, NEW_ARRAY(out->kernel->memory, partial, (size_t)count)};
    for (int i = 0; i < count; i++, carried += carried_per_result(reduce))
        for (int part = 0; part < reduce->part_count; part++)
            set->results[i].parts[part] =
                is_compensated(reduce)
                    ? corrected_sum(out->b, carried[part], carried[reduce->part_count + part])
                    : carried[part];
    return carried;
}

static void set_results(const emitter *out, const partial_set *set) {
    new_values(out, set->reduce);
    point at = {{0}};
    for (int i = 0; i < set->count; i++, next_point(out, set->reduce->depends, &at))
        set_result(out, set->reduce, &at, set->results[i]);
}

void emit_folds(emitter *out, const root_list *reductions) {
    arena *memory = out->kernel->memory;
    const span *over = reductions->items[0]->over;
    root_list operands = {0}, identities = {0};
    int count = 0;
    for (int i = 0; i < reductions->count; i++) {
        const term *reduce = reductions->items[i];
        for (int k = 0; k < reduce->operand_count; k++)
            ARENA_PUSH(memory, k < reduce->part_count ? &operands : &identities, reduce->operands[k]);
        count += point_count(out, reduce->depends) * carried_per_result(reduce);
    }
    store_list stores = take_early_stores(out, over, &operands);
    emit_terms(out, &identities);
    ir_value **carried = NEW_ARRAY(memory, ir_value *, (size_t)count), **next = carried;
    for (int i = 0; i < reductions->count; i++) next = start_fold(out, reductions->items[i], next);

    step_loop loop = open_loop(out, over, &operands, count, carried);
    emit_terms(out, &operands);
    next = carried;
    for (int i = 0; i < reductions->count; i++) next = step_fold(out, reductions->items[i], next);
    for (int i = 0; i < stores.count; i++) emit_store(out, stores.items[i]);
    close_loop(out, &loop, count, carried);

    partial_set *sets = NEW_ARRAY(memory, partial_set, (size_t)reductions->count);
    next = carried;
    for (int i = 0; i < reductions->count; i++) next = finish_fold(out, reductions->items[i], next, &sets[i]);
    combine_across_lanes(out, over, sets, reductions->count);
    for (int i = 0; i < reductions->count; i++) set_results(out, &sets[i]);
}
