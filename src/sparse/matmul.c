/* x1 @ x2, where either or both are sparse. */
#include "kiln/sparse.h"

#include "array/formulas.h"
#include "array/reductions.h"
#include "routines/matmul.h"
#include "routines/scan.h"
#include "routines/search.h"
#include "schedule/evaluate.h"
#include "sparse/checks.h"
#include "sparse/matrix.h"
#include "sparse/product.h"

#include <inttypes.h>

static kiln_status check_inner_extents(const kiln_shape *left, const kiln_shape *right) {
    if (left->rank == 0 || right->rank == 0)
        return refuse(KILN_ERROR_SHAPE, "an operand is 0-d", "Scale a sparse matrix with kiln_sparse_mul.");
    int64_t columns = left->extents[left->rank - 1], rows = right->extents[larger(0, right->rank - 2)];
    if (columns == rows) return KILN_OK;
    return refuse(KILN_ERROR_SHAPE,
                  cause("shapes %s and %s cannot be multiplied: the first has %" PRId64
                        " columns, and the second %" PRId64 " rows",
                        show_shape(left).text, show_shape(right).text, columns, rows),
                  "Transpose or slice an operand so that these are equal.");
}

/* Applies the matrix to every line of `dense` along an axis. The other axes make one wide matrix. */
static node *apply_along(const sparse_matrix *matrix, node *dense, int axis) {
    kiln_dtype dtype = promote(matrix->values->dtype, dense->dtype);
    node *lines = with_axis_moved(node_cast(dense, dtype), axis, 0);
    if (!lines) return NULL;
    kiln_shape shape = *shape_of(lines);
    shape.extents[0] = 1;
    lines = node_reshape(lines, &KILN_SHAPE(column_count(matrix), shape_size(&shape)));
    shape.extents[0] = row_count(matrix);
    if (check_shape(&shape) != KILN_OK) return NULL;
    compressed_rows rows = {offsets_of(matrix), columns_of(matrix), node_cast(matrix->values, dtype)};
    return with_axis_moved(node_reshape(rows_times_dense(rows, lines), &shape), 0, axis);
}

static node *sparse_times_dense(kiln_array *x1, kiln_array *x2) {
    sparse_matrix matrix;
    node *dense = read_sparse(x1, &matrix) == KILN_OK ? read_array(x2) : NULL;
    if (!dense || check_inner_extents(&matrix.pattern->shape, shape_of(dense))) return NULL;
    return apply_along(&matrix, dense, (int)larger(0, rank_of(dense) - 2));
}

static node *dense_times_sparse(kiln_array *x1, kiln_array *x2) {
    sparse_matrix matrix;
    node *dense = read_array(x1);
    if (!dense || read_sparse(x2, &matrix) || check_inner_extents(shape_of(dense), &matrix.pattern->shape) ||
        transpose_matrix(&matrix))
        return NULL;
    return apply_along(&matrix, dense, rank_of(dense) - 1);
}

/* Each entry (i, k) on the left meets each entry of row k on the right. These terms are listed, a thread for
 * each, and assembled like any other entries. */
static entry_list list_terms(const entry_list *left, const entry_list *right) {
    entry_list terms = {.shape = KILN_SHAPE(left->shape.extents[0], right->shape.extents[1])};
    node *row_ends = search_sorted(right->rows, left->columns, true);
    node *counts = subtract(row_ends, search_sorted(right->rows, left->columns, false));
    node *ends = scan_along(IR_ADD, counts, 0),
         *total = reduce_with(IR_ADD, counts, (reduced_axes){1, false});
    int64_t count;
    if (fetch_numbers(1, &total, KILN_I64, &count) != KILN_OK) return terms;
    node *term = node_iota(count, 0, 1), *first = evaluate_densely(search_sorted(ends, term, true));
    node *second = add(term, pick(subtract(row_ends, ends), first));
    kiln_dtype dtype = promote(left->values->dtype, right->values->dtype);
    terms.rows = pick(left->rows, first);
    terms.columns = pick(right->columns, second);
    terms.values = entry_product(node_cast(pick(left->values, first), dtype),
                                 node_cast(pick(right->values, second), dtype));
    return terms;
}

static kiln_array *sparse_times_sparse(kiln_array *x1, kiln_array *x2) {
    sparse_matrix a, b;
    if (read_sparse(x1, &a) || read_sparse(x2, &b) ||
        check_inner_extents(&a.pattern->shape, &b.pattern->shape))
        return publish(NULL);
    entry_list left = entries_of(&a), right = entries_of(&b);
    hold_node(left.values);
    hold_node(right.values);
    kiln_array *product = assemble(list_terms(&left, &right));
    drop_node(left.values);
    drop_node(right.values);
    return product;
}

kiln_array *kiln_sparse_matmul(kiln_array *x1, kiln_array *x2) {
    PUBLIC_CALL;
    if (!kiln_is_sparse(x1)) return publish(dense_times_sparse(x1, x2));
    return kiln_is_sparse(x2) ? sparse_times_sparse(x1, x2) : publish(sparse_times_dense(x1, x2));
}
