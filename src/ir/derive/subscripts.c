#include "ir/derive/subscripts.h"

#include <string.h>

enum { MOST_STEPS = 256, LARGEST_COEFFICIENT = 1 << 24 };

typedef struct {
    const ir_deriver *d;
    ir_subscripts *found;
    int steps;
} reader;

/* In a small launch, 32 bits hold every id and subscript. */
static bool keeps_value(const ir_deriver *d, const ir_instruction *conversion) {
    ir_type from = conversion->operands[0]->type, to = conversion->results[0]->type;
    return ir_is_integer(from) && ir_type_size(from) >= 4 &&
           ir_type_size(to) >= (d->function->grid_limit ? 4 : 8);
}

static const ir_value *as_stride(const ir_deriver *d, const ir_value *value) {
    while (ir_made_by(value, IR_CONVERT)) value = value->definition->operands[0];
    return value->kind == IR_VALUE_PARAMETER && d->request.roles[value->slot] & IR_ROLE_STRIDE ? value : NULL;
}

const ir_subscript *ir_subscript_along(const ir_subscripts *all, const ir_value *stride) {
    for (int i = 0; i < all->count; i++)
        if (all->along[i].stride == stride) return &all->along[i];
    return NULL;
}

static ir_subscript *subscript_for(ir_subscripts *all, const ir_value *stride) {
    const ir_subscript *known = ir_subscript_along(all, stride);
    if (known) return &all->along[known - all->along];
    all->along[all->count] = (ir_subscript){.stride = stride};
    return &all->along[all->count++];
}

static int64_t value_of(const ir_value *constant) {
    ir_type type = constant->type == IR_U32 ? IR_I32 : constant->type;
    return (int64_t)ir_fold_conversion(IR_I64, type, constant->bits);
}

static bool is_modest(const ir_value *value) {
    return ir_is_constant(value) && value_of(value) > -LARGEST_COEFFICIENT &&
           value_of(value) < LARGEST_COEFFICIENT;
}

static bool add_leaf(reader *r, const ir_value *value, int64_t times, const ir_value *stride) {
    const ir_value *own_stride = stride ? NULL : as_stride(r->d, value);
    ir_subscript *to = subscript_for(r->found, own_stride ? own_stride : stride);
    if (own_stride || is_modest(value))
        to->rest.constant += own_stride ? times : times * value_of(value);
    else if (ir_made_by(value, IR_LOCAL_ID))
        to->local[value->definition->as.axis] += times;
    else if (ir_made_by(value, IR_GROUP_ID))
        to->group[value->definition->as.axis] += times;
    else
        return ir_add_term(&to->rest, value, times);
    return true;
}

/* Adds value * times * stride, where a NULL stride is 1. */
static bool add(reader *r, const ir_value *value, int64_t times, const ir_value *stride) {
    if (++r->steps > MOST_STEPS || magnitude(times) > LARGEST_COEFFICIENT) return false;
    ir_op op = value->kind == IR_VALUE_RESULT ? value->definition->op : IR_OP_COUNT;
    ir_value *const *operands = op == IR_OP_COUNT ? NULL : value->definition->operands;
    if (op == IR_CONVERT && keeps_value(r->d, value->definition)) return add(r, operands[0], times, stride);
    if (op == IR_NEGATE) return add(r, operands[0], -times, stride);
    if (op == IR_ADD || op == IR_SUBTRACT)
        return add(r, operands[0], times, stride) &&
               add(r, operands[1], op == IR_ADD ? times : -times, stride);
    for (int i = 0; op == IR_MULTIPLY && i < 2; i++) {
        if (is_modest(operands[i])) return add(r, operands[!i], times * value_of(operands[i]), stride);
        if (!stride && as_stride(r->d, operands[i]))
            return add(r, operands[!i], times, as_stride(r->d, operands[i]));
    }
    return add_leaf(r, value, times, stride);
}

bool ir_find_subscripts(const ir_deriver *d, const ir_instruction *access, ir_subscripts *found) {
    found->count = 0;
    subscript_for(found, NULL)->rest.constant = access->as.access.offset;
    if (!add(&(reader){d, found, 0}, access->operands[IR_INDEX_OPERAND], 1, NULL)) return false;
    /* What has no stride beside subscripts that have one is a place within an element. */
    ir_subscript unmoved = {.rest.constant = access->as.access.offset};
    int64_t distance;
    found->moves_within_element = !ir_find_distance(&unmoved, found->along, &distance) || distance;
    if (found->count > 1) found->along[0] = found->along[--found->count];
    return true;
}

bool ir_find_distance(const ir_subscript *x, const ir_subscript *y, int64_t *distance) {
    if (!y || memcmp(x->local, y->local, sizeof x->local) != 0 ||
        memcmp(x->group, y->group, sizeof x->group) != 0)
        return false;
    ir_sum difference = y->rest;
    if (!ir_subtract_sum(&difference, &x->rest)) return false;
    for (int i = 0; i < difference.count; i++)
        if (difference.terms[i].coefficient) return false;
    *distance = difference.constant;
    return true;
}

int64_t ir_coefficient_of_thread(const ir_function *kernel, const ir_subscript *subscript, int axis) {
    for (int other = 0; other < 3; other++)
        if (other != axis && (subscript->local[other] || subscript->group[other])) return 0;
    int size = kernel->group_size[axis];
    if (size == 1) return subscript->group[axis];
    return subscript->group[axis] == subscript->local[axis] * size ? subscript->local[axis] : 0;
}

/* In bytes: the access begins at `start` plus a multiple of `*period`, which this makes a divisor of what it
 * was. */
static int64_t find_start(const ir_deriver *d, const ir_instruction *access, int64_t *period) {
    ir_subscripts found;
    int64_t size = ir_type_size(access->as.access.type), step = 0;
    if (!ir_find_subscripts(d, access, &found)) return *period = 1;
    const ir_subscript *index = found.along;
    for (int axis = 0; axis < 3; axis++)
        step = greatest_common_divisor(step, greatest_common_divisor(index->local[axis], index->group[axis]));
    for (int i = 0; i < index->rest.count; i++)
        step = greatest_common_divisor(step, index->rest.terms[i].coefficient);
    *period = greatest_common_divisor(*period, step * size);
    return index->rest.constant * size;
}

static int64_t bytes_of(const ir_instruction *access) {
    return (int64_t)ir_type_size(access->as.access.type) * access->as.access.count;
}

bool ir_may_meet(const ir_deriver *d, const ir_instruction *first, const ir_instruction *second) {
    int64_t period = 0, start = find_start(d, first, &period), gap = find_start(d, second, &period) - start;
    if (!period) return gap < bytes_of(first) && -gap < bytes_of(second);
    gap -= divide_down(gap, period) * period;
    return gap < bytes_of(first) || period - gap < bytes_of(second);
}
