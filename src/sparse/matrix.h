/* A sparse matrix within one public call. Functions that give nodes pass NULL on. */
#ifndef KILN_SPARSE_MATRIX_H
#define KILN_SPARSE_MATRIX_H

#include "array/handle.h"
#include "array/pattern.h"

/* The pattern is borrowed from a handle, which another thread may free as soon as the call waits. */
typedef struct {
    sparse_pattern *pattern;
    node *values;
} sparse_matrix;

/* Refuses a dense array. */
kiln_status read_sparse(kiln_array *a, sparse_matrix *matrix);
static inline int64_t row_count(const sparse_matrix *of) { return of->pattern->shape.extents[0]; }
static inline int64_t column_count(const sparse_matrix *of) { return of->pattern->shape.extents[1]; }

/* Each is computed once for a pattern, and none waits. */
node *columns_of(const sparse_matrix *matrix);
node *rows_of(const sparse_matrix *matrix);
node *offsets_of(const sparse_matrix *matrix);
kiln_status transpose_matrix(sparse_matrix *matrix);

/* The i64 row of each of `count` entries. */
node *rows_from_offsets(node *offsets, int64_t count);
/* vector[places], for places of any integer type. A negative one gives 0. */
node *pick(node *vector, node *places);
/* Elementwise, of any one type. */
node *entry_product(node *x, node *y);
node *as_dense(const sparse_matrix *matrix);

/* Entries at places that are within the shape. */
typedef struct {
    kiln_shape shape;
    node *rows, *columns, *values;
} entry_list;

entry_list entries_of(const sparse_matrix *matrix);
/* KILN_I32, unless that cannot hold `wanted`, the extents or the count. */
kiln_dtype index_dtype(kiln_dtype wanted, const kiln_shape *shape, int64_t count);

/* For entries that are as a pattern has them, with indices of its type. `offsets` may stand for the rows. */
kiln_array *publish_in_order(const entry_list *entries, node *offsets);
/* Sorts the entries and adds those in one place. It waits. */
kiln_array *assemble(entry_list entries);

/* The i64 places where a mask is true. It waits, and meanwhile keeps other threads' writes from `needed`, a
 * list that ends with NULL. */
node *places_where(node *mask, node *const *needed);

#endif
