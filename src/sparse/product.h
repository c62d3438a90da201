/* Products of a matrix in CSR form with a dense one, as operations that can be differentiated in the values
 * and in the dense operand. Narrow types are summed in 32 bits. They pass NULL on. */
#ifndef KILN_SPARSE_PRODUCT_H
#define KILN_SPARSE_PRODUCT_H

#include "graph/build.h"

typedef struct {
    node *offsets, *columns, *values;
} compressed_rows;

/* `dense` has one dimension or two, as the result does, and the type of the values. */
node *rows_times_dense(compressed_rows matrix, node *dense);
/* For each run between two offsets, the sum of vector[places[...]]. It repeats exactly. */
node *sum_of_runs(node *offsets, node *places, node *vector);

/* At each entry's place, the element of left @ conj(right).T: the adjoint of a product in its values. */
node *sampled_product(compressed_rows matrix, node *left, node *right);
/* `length` elements. */
node *diagonal_of(compressed_rows matrix, int64_t length);

#endif
