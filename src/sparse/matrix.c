#include "sparse/matrix.h"

#include "array/formulas.h"
#include "array/joining.h"
#include "array/scatter.h"
#include "routines/compact.h"
#include "routines/search.h"
#include "routines/sort.h"
#include "schedule/evaluate.h"
#include "sparse/product.h"

kiln_status read_sparse(kiln_array *a, sparse_matrix *matrix) {
    const array_view *opened = open_dense_or_sparse(a);
    if (!opened) return last_status();
    if (!opened->pattern)
        return refuse(KILN_ERROR_TYPE,
                      cause("it takes a sparse matrix, not a dense array of shape %s",
                            show_shape(&opened->view.shape).text),
                      "Convert it with kiln_sparse_from_dense, or use the function for dense arrays.");
    *matrix = (sparse_matrix){opened->pattern, read_view(opened)};
    return matrix->values ? KILN_OK : last_status();
}

node *pick(node *vector, node *places) {
    return node_gather(vector, (node *[]){node_cast(places, KILN_I64)});
}

node *entry_product(node *x, node *y) {
    return x && x->dtype == KILN_BOOL ? node_binary(IR_AND, x, y) : multiply(x, y);
}

node *rows_from_offsets(node *offsets, int64_t count) {
    if (!offsets) return NULL;
    node *after = search_sorted(offsets, node_cast(node_iota(count, 0, 1), offsets->dtype), true);
    return subtract(after, constant_like(after, 1));
}

static node *as_index(const sparse_pattern *of, node *numbers) {
    return node_cast(numbers, of->columns->dtype);
}

node *columns_of(const sparse_matrix *matrix) { return keep_for_call(matrix->pattern->columns); }

node *rows_of(const sparse_matrix *matrix) {
    sparse_pattern *of = matrix->pattern;
    if (!of->rows)
        fill_pattern_field(&of->rows, as_index(of, rows_from_offsets(of->offsets, of->columns->size)));
    return keep_for_call(of->rows);
}

node *offsets_of(const sparse_matrix *matrix) {
    sparse_pattern *of = matrix->pattern;
    if (!of->offsets) {
        node *numbers = as_index(of, node_iota(row_count(matrix) + 1, 0, 1));
        fill_pattern_field(&of->offsets, as_index(of, search_sorted(of->rows, numbers, false)));
    }
    return keep_for_call(of->offsets);
}

/* The sort is stable, so the rows stay in order within each column. */
kiln_status transpose_matrix(sparse_matrix *matrix) {
    sparse_pattern *of = matrix->pattern;
    if (!of->column_order)
        TRY(fill_pattern_field(&of->column_order, as_index(of, sorting_order(of->columns, 0, false))));
    if (!of->transposed) {
        of->transposed =
            new_pattern(&KILN_SHAPE(column_count(matrix), row_count(matrix)),
                        pick(of->columns, of->column_order), NULL, pick(rows_of(matrix), of->column_order));
        if (!of->transposed) return last_status();
        of->transposed->transposed = of;
        of->owns_transposed = true;
    }
    *matrix = (sparse_matrix){of->transposed, pick(matrix->values, of->column_order)};
    return matrix->values ? KILN_OK : last_status();
}

node *as_dense(const sparse_matrix *matrix) {
    const kiln_shape *shape = &matrix->pattern->shape;
    if (check_shape(shape) != KILN_OK) return NULL;
    node *row_starts =
        multiply(node_cast(rows_of(matrix), KILN_I64), node_integer(KILN_I64, column_count(matrix)));
    node *zeros = node_on(node_broadcast(constant_like(matrix->values, 0), shape), matrix->values->owner);
    return scatter_add(zeros, add(row_starts, node_cast(columns_of(matrix), KILN_I64)), matrix->values);
}

entry_list entries_of(const sparse_matrix *matrix) {
    return (entry_list){matrix->pattern->shape, rows_of(matrix), columns_of(matrix), matrix->values};
}

kiln_dtype index_dtype(kiln_dtype wanted, const kiln_shape *shape, int64_t count) {
    bool fits = larger(count, larger(shape->extents[0], shape->extents[1])) <= INT32_MAX;
    return fits && promote(wanted, KILN_I32) == KILN_I32 ? KILN_I32 : KILN_I64;
}

kiln_array *publish_in_order(const entry_list *entries, node *offsets) {
    sparse_pattern *pattern =
        new_pattern(&entries->shape, offsets ? NULL : entries->rows, offsets, entries->columns);
    kiln_array *made = publish_with_pattern(pattern ? entries->values : NULL, pattern);
    release_pattern(pattern);
    return made;
}

node *places_where(node *mask, node *const *needed) {
    for (node *const *each = needed; *each; each++) hold_node(*each);
    node *places = true_positions(mask);
    for (node *const *each = needed; *each; each++) drop_node(*each);
    return places;
}

/* Two stable sorts, since a key made of both indices could overflow. */
static node *row_major_order(node *rows, node *columns) {
    node *by_column = sorting_order(columns, 0, false);
    return evaluate_densely(pick(by_column, sorting_order(pick(rows, by_column), 0, false)));
}

static node *differs_from_previous(node *indices) {
    if (!indices) return NULL;
    node *entry = node_iota(indices->size, 0, 1), *previous = subtract(entry, constant_like(entry, 1));
    return node_binary(IR_OR, equal(entry, constant_like(entry, 0)),
                       logical_not(equal(indices, pick(indices, previous))));
}

kiln_array *assemble(entry_list entries) {
    if (!entries.rows || !entries.columns || !entries.values) return publish(NULL);
    int64_t count = entries.values->size;
    kiln_dtype index =
        index_dtype(promote(entries.rows->dtype, entries.columns->dtype), &entries.shape, count);
    node *rows = evaluate_densely(node_cast(entries.rows, index)),
         *columns = evaluate_densely(node_cast(entries.columns, index));
    node *order = rows && columns ? row_major_order(rows, columns) : NULL;
    rows = evaluate_densely(pick(rows, order));
    columns = evaluate_densely(pick(columns, order));
    node *starts =
        places_where(node_binary(IR_OR, differs_from_previous(rows), differs_from_previous(columns)),
                     (node *[]){entries.values, NULL});
    if (!starts) return publish(NULL);
    if (starts->size == count)
        return publish_in_order(&(entry_list){entries.shape, rows, columns, pick(entries.values, order)},
                                NULL);
    node *runs =
        concatenate(2, (node *[]){starts, node_reshape(node_integer(KILN_I64, count), &KILN_SHAPE(1))}, 0);
    return publish_in_order(&(entry_list){entries.shape, pick(rows, starts), pick(columns, starts),
                                          sum_of_runs(runs, order, entries.values)},
                            NULL);
}
