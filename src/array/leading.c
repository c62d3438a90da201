/* A long axis is cut into blocks. An element outside the k blocks with the best extremes has k elements ahead
 * of it, one in each of them, so only those blocks are sorted. That costs little more than one reading. */
#include "array/leading.h"

#include "array/formulas.h"
#include "array/joining.h"
#include "array/reductions.h"
#include "routines/sort.h"

#include <math.h>

enum { SHORTEST_NARROWED_AXIS = 2048, SMALLEST_BLOCK = 8 };

/* As many blocks as candidates, roughly, so that the two sorts are equally small. */
static int64_t choose_block(int64_t length, int64_t count) {
    int64_t block = 1;
    while (4 * block * block <= length / count) block *= 2;
    return block;
}

/* What comes first in each block, which is the third axis. NaN is greatest. */
static node *best_of_blocks(node *blocks, bool descending) {
    reduced_axes within = {1 << 2, false};
    if (!blocks || descending || is_kind(blocks->dtype, KINDS_EXACT))
        return reduce_with(descending ? IR_MAXIMUM : IR_MINIMUM, blocks, within);
    node *widened = node_cast(blocks, accumulator_dtype(blocks->dtype));
    return node_reduce(widened, &(reduction){.op = IR_MINIMUM_NUMBER, .axes = within.axes},
                       constant_like(widened, NAN), false);
}

/* Along the middle axis of three, in ascending order, which keeps the sort stable: the positions in the best
 * blocks, and those after the last whole block. */
static node *find_candidates(node *x, bool descending, int64_t count, int64_t block) {
    int64_t outer = extent_of(x, 0), length = extent_of(x, 1), inner = extent_of(x, 2),
            left_over = length % block;
    node *blocks = node_reshape(node_slice(x, 1, 0, length - left_over, 1),
                                &KILN_SHAPE(outer, length / block, block, inner));
    node *chosen =
        sorted_along(leading_order(best_of_blocks(blocks, descending), 1, descending, count), 1, false);
    node *starts =
        multiply(node_reshape(chosen, &KILN_SHAPE(outer, count, 1, inner)), node_integer(KILN_I64, block));
    node *in_blocks =
        node_reshape(add(starts, node_iota(block, 2, 4)), &KILN_SHAPE(outer, count * block, inner));
    if (left_over == 0) return in_blocks;
    node *rest = add(node_iota(left_over, 1, 3), node_integer(KILN_I64, length - left_over));
    return concatenate(2, (node *[]){in_blocks, node_broadcast(rest, &KILN_SHAPE(outer, left_over, inner))},
                       1);
}

static node *around_axis(node *x, int axis) {
    kiln_shape shape = KILN_SHAPE(1, 1, 1);
    for (int k = 0; k < rank_of(x); k++) shape.extents[k < axis ? 0 : k == axis ? 1 : 2] *= extent_of(x, k);
    return node_reshape(x, &shape);
}

/* Each level of recursion divides the extent by SMALLEST_BLOCK or more. */
node *leading_order(node *x, int axis, bool descending, int64_t count) {
    if (!x) return NULL;
    int64_t length = extent_of(x, axis), block = count > 0 && x->size > 0 ? choose_block(length, count) : 0;
    if (length < SHORTEST_NARROWED_AXIS || block < SMALLEST_BLOCK || is_kind(x->dtype, KIND_COMPLEX))
        return node_slice(sorting_order(x, axis, descending), axis, 0, count, 1);

    node *rows = around_axis(x, axis),
         *candidates = rows ? find_candidates(rows, descending, count, block) : NULL;
    node *order = sorting_order(in_order(rows, candidates, 1), 1, descending);
    kiln_shape shape = *shape_of(x);
    shape.extents[axis] = count;
    return node_reshape(in_order(candidates, node_slice(order, 1, 0, count, 1), 1), &shape);
}
