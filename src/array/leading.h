/* The start of a sorted order, without sorting the rest. */
#ifndef KILN_ARRAY_LEADING_H
#define KILN_ARRAY_LEADING_H

#include "graph/build.h"

/* The first `count` positions of sorting_order, which is at most the extent of the axis. It passes NULL on.
 */
node *leading_order(node *x, int axis, bool descending, int64_t count);

#endif
