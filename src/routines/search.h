/* Binary search, in the order of routines/sort.h. */
#ifndef KILN_ROUTINES_SEARCH_H
#define KILN_ROUTINES_SEARCH_H

#include "graph/build.h"

/* For each of `values`, the i64 number of elements of the 1-D `sorted` that are less, or with `right` that
 * are not greater. The two are compared in the type that they promote to. It passes NULL on. */
node *search_sorted(node *sorted, node *values, bool right);

#endif
