#include "array/diagonals.h"

#include "array/arguments.h"
#include "array/formulas.h"
#include "array/reductions.h"
#include "kiln/creation.h"
#include "kiln/manipulation.h"
#include "kiln/views.h"

kiln_status require_matrices(const kiln_shape *shape) {
    if (shape->rank >= 2) return KILN_OK;
    return refuse(KILN_ERROR_SHAPE,
                  cause("an array of shape %s is not a matrix or a stack of them", show_shape(shape).text),
                  "Give it at least two dimensions.");
}

static kiln_status diagonal_layout(const layout *of, int64_t offset, int row_axis, int column_axis,
                                   layout *diagonal) {
    axis_set both;
    int rank = (int)of->shape.rank;
    TRY(require_matrices(&of->shape));
    TRY(resolve_axes(&KILN_AXES(row_axis, column_axis), rank, &both));
    int along = ((offset < 0 ? row_axis : column_axis) + rank) % rank,
        across = __builtin_ctz(both & ~(1u << along));
    int64_t skipped = magnitude(larger(offset, -MAX_ELEMENTS));
    int64_t length = larger(smaller(of->shape.extents[along] - skipped, of->shape.extents[across]), 0);
    *diagonal = without_axes(of, both);
    if (length > 0) diagonal->offset += skipped * of->strides[along];
    add_axis(diagonal, length, of->strides[along] + of->strides[across]);
    return KILN_OK;
}

kiln_array *kiln_diagonal(kiln_array *x, int64_t offset, int axis1, int axis2) {
    PUBLIC_CALL;
    const array_view *opened = open_array(x);
    if (!opened) return publish(NULL);
    array_view diagonal = *opened;
    diagonal.is_read_only = true;
    return publish_view(diagonal_layout(&opened->view, offset, axis1, axis2, &diagonal.view) ? NULL
                                                                                             : &diagonal);
}

kiln_array *kiln_trace(kiln_array *x, int64_t offset, int axis1, int axis2) {
    PUBLIC_CALL;
    const array_view *opened = open_array(x);
    if (!opened) return publish(NULL);
    array_view diagonal = *opened;
    if (diagonal_layout(&opened->view, offset, axis1, axis2, &diagonal.view)) return publish(NULL);
    node *elements = read_view(&diagonal);
    if (!elements) return publish(NULL);
    reduced_axes last = {1u << (rank_of(elements) - 1), false};
    return publish(reduce_with(IR_ADD, node_cast(elements, total_dtype(elements->dtype)), last));
}

/* The diagonal that each element of a matrix is on. */
static node *diagonal_numbers(int64_t rows, int64_t columns) {
    return subtract(node_iota(columns, 1, 2), node_iota(rows, 0, 2));
}

static node *is_on_diagonal(int64_t rows, int64_t columns, int64_t k) {
    return equal(diagonal_numbers(rows, columns), node_integer(KILN_I64, k));
}

kiln_array *kiln_eye(int64_t rows, int64_t columns, int64_t k, kiln_dtype dtype) {
    PUBLIC_CALL;
    if (check_shape(&KILN_SHAPE(rows, columns)) || resolve_dtype(&dtype, KILN_F64)) return publish(NULL);
    return publish(node_cast(is_on_diagonal(rows, columns, k), dtype));
}

static node *triangle(node *x, int64_t k, bool is_upper) {
    if (!x || require_matrices(shape_of(x))) return NULL;
    node *numbers = diagonal_numbers(extent_of(x, rank_of(x) - 2), extent_of(x, rank_of(x) - 1));
    node *edge = node_integer(KILN_I64, k);
    return node_select(is_upper ? node_binary(IR_LESS_EQUAL, edge, numbers)
                                : node_binary(IR_LESS_EQUAL, numbers, edge),
                       x, constant_like(x, 0));
}

kiln_array *kiln_tril(kiln_array *x, int64_t k) {
    PUBLIC_CALL;
    return publish(triangle(read_array(x), k, false));
}

kiln_array *kiln_triu(kiln_array *x, int64_t k) {
    PUBLIC_CALL;
    return publish(triangle(read_array(x), k, true));
}

kiln_array *kiln_diag(kiln_array *x, int64_t k) {
    PUBLIC_CALL;
    node *line = read_array(x);
    if (!line) return publish(NULL);
    if (rank_of(line) == 2) return kiln_diagonal(x, k, 0, 1);
    if (rank_of(line) != 1)
        return publish(refuse_node(
            KILN_ERROR_SHAPE,
            cause("an array of shape %s is neither a vector nor a matrix", show_shape(shape_of(line)).text),
            "For a stack of matrices, use kiln_diagonal."));
    int64_t side = line->size + smaller(magnitude(larger(k, -MAX_ELEMENTS)), MAX_ELEMENTS);
    if (check_shape(&KILN_SHAPE(side, side))) return publish(NULL);
    node *zero = constant_like(line, 0);
    if (line->size == 0) return publish(node_on(node_broadcast(zero, &KILN_SHAPE(side, side)), line->owner));
    node *place =
        node_select(is_on_diagonal(side, side, k), node_iota(side, k < 0, 2), node_literal(KILN_I64, -1));
    return publish(node_gather(line, &place));
}
