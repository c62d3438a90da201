/* Elementwise arithmetic on sparse matrices, transposes and sums. */
#include "kiln/sparse.h"

#include "array/arguments.h"
#include "array/formulas.h"
#include "array/joining.h"
#include "array/reductions.h"
#include "routines/search.h"
#include "sparse/matrix.h"
#include "sparse/product.h"

kiln_array *kiln_sparse_transpose(kiln_array *a) {
    PUBLIC_CALL;
    sparse_matrix matrix;
    if (read_sparse(a, &matrix) || transpose_matrix(&matrix)) return publish(NULL);
    return publish_with_pattern(matrix.values, matrix.pattern);
}

/* In their common type. */
static kiln_status read_alike(kiln_array *x1, kiln_array *x2, sparse_matrix *a, sparse_matrix *b) {
    TRY(read_sparse(x1, a));
    TRY(read_sparse(x2, b));
    if (!same_shape(&a->pattern->shape, &b->pattern->shape))
        return refuse(KILN_ERROR_SHAPE,
                      cause("the sparse matrices have shapes %s and %s", show_shape(&a->pattern->shape).text,
                            show_shape(&b->pattern->shape).text),
                      "Give them one shape: a sparse matrix does not broadcast.");
    kiln_dtype dtype = promote(a->values->dtype, b->values->dtype);
    a->values = node_cast(a->values, dtype);
    b->values = node_cast(b->values, dtype);
    return a->values && b->values ? KILN_OK : last_status();
}

static node *signed_term(node *x, bool is_subtracted) {
    return is_subtracted ? negative(of_kind(x, KINDS_NUMERIC)) : x;
}

static node *entry_sum(node *x, node *y) {
    return x && x->dtype == KILN_BOOL ? node_binary(IR_OR, x, y) : add(x, y);
}

static node *joined(node *x, node *y) { return concatenate(2, (node *[]){x, y}, 0); }

static kiln_array *sparse_sum(kiln_array *x1, kiln_array *x2, bool subtracts) {
    sparse_matrix a, b;
    if (read_alike(x1, x2, &a, &b) != KILN_OK) return publish(NULL);
    b.values = signed_term(b.values, subtracts);
    if (a.pattern == b.pattern) return publish_with_pattern(entry_sum(a.values, b.values), a.pattern);
    return assemble((entry_list){a.pattern->shape, joined(rows_of(&a), rows_of(&b)),
                                 joined(columns_of(&a), columns_of(&b)), joined(a.values, b.values)});
}

static node *read_as_dense(kiln_array *x) {
    sparse_matrix matrix;
    if (kiln_is_sparse(x)) return read_sparse(x, &matrix) == KILN_OK ? as_dense(&matrix) : NULL;
    node *dense = read_array(x);
    if (!dense || rank_of(dense) > 0) return dense;
    return refuse_node(KILN_ERROR_TYPE, "adding a number to a sparse matrix would fill it",
                       "Add it to the kiln_sparse_values, or to the kiln_sparse_to_dense.");
}

static kiln_array *sum_or_difference(kiln_array *x1, kiln_array *x2, bool subtracts) {
    if (!open_dense_or_sparse(x1) || !open_dense_or_sparse(x2)) return publish(NULL);
    if (kiln_is_sparse(x1) == kiln_is_sparse(x2)) return sparse_sum(x1, x2, subtracts);
    node *x = read_as_dense(x1), *y = x ? read_as_dense(x2) : NULL;
    if (!y) return publish(NULL);
    kiln_dtype dtype = promote(x->dtype, y->dtype);
    return publish(entry_sum(node_cast(x, dtype), signed_term(node_cast(y, dtype), subtracts)));
}

kiln_array *kiln_sparse_add(kiln_array *x1, kiln_array *x2) {
    PUBLIC_CALL;
    return sum_or_difference(x1, x2, false);
}

kiln_array *kiln_sparse_sub(kiln_array *x1, kiln_array *x2) {
    PUBLIC_CALL;
    return sum_or_difference(x1, x2, true);
}

/* A number, or a dense array at the place of each entry. */
static node *at_entries(const sparse_matrix *matrix, kiln_arg operand, kiln_dtype dtype) {
    node *dense = read_operand(operand, dtype), *coordinates[2];
    if (!dense || rank_of(dense) == 0) return dense;
    if (check_broadcast(shape_of(dense), &matrix->pattern->shape) != KILN_OK) return NULL;
    for (int axis = 0; axis < rank_of(dense); axis++)
        coordinates[axis] =
            extent_of(dense, axis) == 1
                ? node_literal(KILN_I64, 0)
                : node_cast(axis == rank_of(dense) - 1 ? columns_of(matrix) : rows_of(matrix), KILN_I64);
    return node_gather(dense, coordinates);
}

static kiln_array *scaled(kiln_array *a, kiln_arg by, bool divides) {
    sparse_matrix matrix;
    kiln_dtype dtype = read_sparse(a, &matrix) == KILN_OK ? dtype_of_operand(by) : KILN_DEFAULT_DTYPE;
    if (dtype == KILN_DEFAULT_DTYPE) return publish(NULL);
    dtype = (is_number(by) ? promote_weakly : promote)(matrix.values->dtype, dtype);
    if (divides && is_kind(dtype, KINDS_EXACT)) dtype = KILN_F64;
    node *values =
        (divides ? divide : entry_product)(node_cast(matrix.values, dtype), at_entries(&matrix, by, dtype));
    return publish_with_pattern(values, matrix.pattern);
}

static node *keys_of(const entry_list *entries) {
    return add(
        multiply(node_cast(entries->rows, KILN_I64), node_integer(KILN_I64, entries->shape.extents[1])),
        node_cast(entries->columns, KILN_I64));
}

static kiln_array *sparse_product_by_entry(kiln_array *x1, kiln_array *x2) {
    sparse_matrix a, b;
    if (read_alike(x1, x2, &a, &b) != KILN_OK) return publish(NULL);
    if (a.pattern == b.pattern) return publish_with_pattern(entry_product(a.values, b.values), a.pattern);
    if (check_shape(&a.pattern->shape) != KILN_OK) return publish(NULL);
    entry_list left = entries_of(&a), right = entries_of(&b);
    node *keys = keys_of(&left), *others = keys_of(&right), *partners = search_sorted(others, keys, false);
    node *kept = places_where(node_binary(IR_LESS, partners, search_sorted(others, keys, true)),
                              (node *[]){left.values, right.values, NULL});
    return publish_in_order(
        &(entry_list){left.shape, pick(left.rows, kept), pick(left.columns, kept),
                      entry_product(pick(left.values, kept), pick(right.values, pick(partners, kept)))},
        NULL);
}

kiln_array *(kiln_sparse_mul)(kiln_arg x1, kiln_arg x2) {
    PUBLIC_CALL;
    bool is_first_sparse = x1.kind == KILN_ARG_ARRAY && kiln_is_sparse(x1.as.array);
    bool is_second_sparse = x2.kind == KILN_ARG_ARRAY && kiln_is_sparse(x2.as.array);
    if (is_first_sparse && is_second_sparse) return sparse_product_by_entry(x1.as.array, x2.as.array);
    if (is_first_sparse || is_second_sparse)
        return scaled(is_first_sparse ? x1.as.array : x2.as.array, is_first_sparse ? x2 : x1, false);
    /* An error that an operand carries comes first. */
    dtype_of_operand(x1);
    dtype_of_operand(x2);
    return publish(refuse_node(KILN_ERROR_TYPE, "neither operand is a sparse matrix", "Use kiln_mul."));
}

kiln_array *(kiln_sparse_div)(kiln_array *a, kiln_arg divisor) {
    PUBLIC_CALL;
    return scaled(a, divisor, true);
}

static node *sum_over(sparse_matrix matrix, axis_set axes) {
    if (axes == 0) return as_dense(&matrix);
    if (axes == 3) return reduce_with(IR_ADD, matrix.values, (reduced_axes){1, false});
    if (axes == 1 && transpose_matrix(&matrix) != KILN_OK) return NULL;
    return sum_of_runs(offsets_of(&matrix), node_iota(matrix.values->size, 0, 1), matrix.values);
}

kiln_array *kiln_sparse_sum(kiln_array *a, kiln_axes axes) {
    PUBLIC_CALL;
    sparse_matrix matrix;
    axis_set summed;
    if (read_sparse(a, &matrix) || resolve_axes(&axes, 2, &summed) ||
        !(matrix.values = node_cast(matrix.values, total_dtype(matrix.values->dtype))))
        return publish(NULL);
    kiln_shape kept = KILN_SHAPE(summed & 1 ? 1 : row_count(&matrix), summed & 2 ? 1 : column_count(&matrix));
    node *total = sum_over(matrix, summed);
    return publish(axes.keep ? node_reshape(total, &kept) : total);
}

kiln_array *kiln_sparse_diagonal(kiln_array *a) {
    PUBLIC_CALL;
    sparse_matrix matrix;
    if (read_sparse(a, &matrix) != KILN_OK) return publish(NULL);
    return publish(diagonal_of((compressed_rows){offsets_of(&matrix), columns_of(&matrix), matrix.values},
                               smaller(row_count(&matrix), column_count(&matrix))));
}
