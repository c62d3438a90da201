/* Stable sorting, in NumPy's order: NaN is greatest, the zeros are equal, and complex numbers go by their
 * real parts first. Descending reverses the order of values, not that of equal elements. They pass NULL on.
 */
#ifndef KILN_ROUTINES_SORT_H
#define KILN_ROUTINES_SORT_H

#include "graph/build.h"

/* `axis` is one of those of `x`, counted from 0. */
node *sorted_along(node *x, int axis, bool descending);
/* The i64 positions along the axis from which the sorted elements come. */
node *sorting_order(node *x, int axis, bool descending);
/* The elements of `x` at such positions. They have its shape, but for their extent along the axis. */
node *in_order(node *x, node *positions, int axis);

#endif
