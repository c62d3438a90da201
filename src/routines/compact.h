/* Keeping the elements where a mask is nonzero, in row-major order. Each waits for the count, during which
 * other threads run, and gives a pending 1-D value. Neither operand is stored on the way. They pass NULL on.
 */
#ifndef KILN_ROUTINES_COMPACT_H
#define KILN_ROUTINES_COMPACT_H

#include "graph/build.h"

/* The two have the same shape. */
node *compact(node *values, node *mask);
/* As i64 positions in the flattened mask. */
node *true_positions(node *mask);

#endif
