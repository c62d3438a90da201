#include "schedule/visit.h"

const affine *strided_position(expansion *in, const layout *strides, int rank, const affine *const *at) {
    const affine *position = affine_constant(indices_of(in), 0);
    for (int axis = 0; axis < rank; axis++)
        position = affine_sum(indices_of(in), position, at[axis], strides->strides[axis], 0);
    return position;
}

void broadcast_index(expansion *in, const visit *user, const node *operand, const affine **at) {
    int added = rank_of(user->value) - rank_of(operand);
    for (int axis = 0; axis < rank_of(operand); axis++)
        at[axis] = extent_of(operand, axis) > 1 ? user->at[axis + added] : affine_constant(indices_of(in), 0);
}

static void unflatten(algebra *indices, const affine *position, const kiln_shape *shape, const affine **at) {
    int first = 0;
    while (shape->extents[first] == 1) at[first++] = position;
    for (int axis = (int)shape->rank - 1; axis > first; axis--)
        affine_divide(indices, position, shape->extents[axis], &position, &at[axis]);
    at[first] = position;
}

void view_index(expansion *in, const visit *view, const affine **at) {
    algebra *indices = indices_of(in);
    const layout *strides = &view->value->layout;
    const kiln_shape *source = shape_of(operand_of(view->value, 0));
    axis_map map;
    if (!map_onto_axes(strides, source, &map)) {
        const affine *position = strided_position(in, strides, rank_of(view->value), view->at);
        unflatten(indices, affine_sum(indices, position, position, 0, strides->offset), source, at);
        return;
    }
    for (int axis = 0; axis < source->rank; axis++) at[axis] = affine_constant(indices, map.start[axis]);
    for (int k = 0; k < rank_of(view->value); k++)
        if (map.step[k]) at[map.axis[k]] = affine_sum(indices, at[map.axis[k]], view->at[k], map.step[k], 0);
}

void patch_index(expansion *in, visit *overlay, const affine **at) {
    algebra *indices = indices_of(in);
    term_set *terms = terms_of(in);
    layout region = overlay->value->layout;
    region.shape = *shape_of(operand_of(overlay->value, 1));
    axis_map map;
    map_onto_box(&region, shape_of(overlay->value), &map);

    const affine *zero = affine_constant(indices, 0);
    for (int k = 0; k < region.shape.rank; k++) at[k] = zero;
    overlay->inside = term_truth(terms, true);
    for (int axis = 0; axis < rank_of(overlay->value); axis++) {
        int k = 0;
        while (k < region.shape.rank && (map.step[k] == 0 || map.axis[k] != axis)) k++;
        bool moves = k < region.shape.rank;
        int64_t step = moves ? magnitude(map.step[k]) : 1, sign = moves && map.step[k] < 0 ? -1 : 1;
        const affine *distance = affine_sum(indices, zero, overlay->at[axis], sign, -sign * map.start[axis]);
        const affine *steps, *between;
        affine_divide(indices, distance, step, &steps, &between);
        term *is_reached = term_within(terms, distance, moves ? step * region.shape.extents[k] : 1);
        overlay->inside =
            term_and(terms, overlay->inside, term_and(terms, is_reached, term_within(terms, between, 1)));
        if (moves) at[k] = steps;
    }
}

void gather_index(expansion *in, visit *gather, const affine **at) {
    term_set *terms = terms_of(in);
    const node *source = operand_of(gather->value, gather->value->operand_count - 1);
    int depth = 1;
    for (int axis = 0; axis < rank_of(gather->value); axis++)
        depth = (int)larger(depth, gather->at[axis]->depth + 1);

    gather->inside = term_truth(terms, true);
    for (int axis = 0; axis < rank_of(source); axis++) {
        term *coordinate = gather->operands[axis]->result.parts[0];
        if (coordinate->kind == TERM_INDEX) {
            at[axis] = coordinate->index;
            continue;
        }
        term *operands[] = {term_constant(terms, IR_I64, 0), coordinate};
        gather->inside =
            term_and(terms, gather->inside, term_apply(terms, IR_LESS_EQUAL, IR_BOOL, 2, operands));
        variable *gathered = gathered_variable(indices_of(in), coordinate, coordinate->depends, depth,
                                               extent_of(source, axis));
        at[axis] = affine_variable(indices_of(in), gathered);
    }
}

void reduce_index(expansion *in, const visit *reduce, const affine **at) {
    const node *source = operand_of(reduce->value, 0);
    bool keeps_axes = rank_of(source) == rank_of(reduce->value);
    int kept = 0, folded = 0;
    for (int axis = 0; axis < rank_of(source); axis++) {
        if (!(reduce->value->as.reduce.axes >> axis & 1))
            at[axis] = reduce->at[keeps_axes ? axis : kept++];
        else
            at[axis] = affine_variable(indices_of(in),
                                       extent_of(source, axis) > 1 ? reduce->folds.items[folded++] : NULL);
    }
}
