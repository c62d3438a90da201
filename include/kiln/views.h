/* Views: other shapes for the same elements. A write through a view reaches the array it came from. */
#ifndef KILN_VIEWS_H
#define KILN_VIEWS_H

#include "types.h"

/* x[index], for a tuple of integers, slices, none (a new axis) and an ellipsis, or one of these alone. */
KILN_API kiln_array *kiln_index(kiln_array *x, kiln_arg index);
/* x[index] = value. */
KILN_API kiln_status kiln_set_index(kiln_array *x, kiln_arg index, kiln_arg value) KILN_CHECKED;
#define kiln_set_index(x, index, value) kiln_set_index(x, index, KILN_ARG(value))

/* A view where strides can express it, otherwise a copy. One extent may be -1. */
KILN_API kiln_array *kiln_reshape(kiln_array *x, kiln_shape shape);
KILN_API kiln_array *kiln_permute_dims(kiln_array *x, kiln_axes axes);
KILN_API kiln_array *kiln_matrix_transpose(kiln_array *x);
/* It cannot be written through. */
KILN_API kiln_array *kiln_broadcast_to(kiln_array *x, kiln_shape shape);

#endif
