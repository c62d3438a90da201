/* The routine behind routines/sort.h. Its operand is rows of equal length, end to end, as unsigned integers
 * that hold the bits of the elements. Its result is those rows sorted, or the positions that sort each. */
#ifndef KILN_ROUTINES_SORT_PLAN_H
#define KILN_ROUTINES_SORT_PLAN_H

#include "graph/node.h"

/* The node's settings. */
enum { SORT_ROW_LENGTH, SORT_DTYPE, SORT_DESCENDS, SORT_GIVES_POSITIONS };

extern const routine sort_routine;

#endif
