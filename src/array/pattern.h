/* Where a sparse matrix has its entries: in row-major order, with no two in one place. A sparse matrix is a
 * handle on a vector of values, with a pattern. Patterns are shared, and what they say never changes. */
#ifndef KILN_ARRAY_PATTERN_H
#define KILN_ARRAY_PATTERN_H

#include "graph/build.h"

typedef struct sparse_pattern {
    int references;
    kiln_shape shape;
    /* Held, and stored densely where no user can write. All but `columns` are NULL until they are needed,
     * except for one of `rows` and `offsets`. */
    node *columns, *rows, *offsets;
    node *column_order; /* The entries' numbers, in column-major order. */
    struct sparse_pattern *transposed;
    bool owns_transposed; /* Of two that are each other's transposes, the older keeps the newer. */
} sparse_pattern;

/* With one reference. It evaluates the indices, which have one type; `rows` or `offsets` may be NULL. */
sparse_pattern *new_pattern(const kiln_shape *shape, node *rows, node *offsets, node *columns);
void release_pattern(sparse_pattern *released);
/* Like new_pattern, on another device. */
sparse_pattern *move_pattern(const sparse_pattern *moved, device *owner);

/* Sets a field that is still NULL to the evaluated `value`. */
kiln_status fill_pattern_field(node **field, node *value);

#endif
