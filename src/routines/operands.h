/* Getting values into memory for a library, with as few copies as its strides allow. */
#ifndef KILN_ROUTINES_OPERANDS_H
#define KILN_ROUTINES_OPERANDS_H

#include "graph/build.h"

/* A stored node with the value of `x` if that takes no kernel, and otherwise some pending one. */
node *as_stored_view(node *x);
/* Replaces both nodes by stored ones. A transpose or broadcast of a pending value becomes a view of that
 * value stored as it is. */
kiln_status store_operands(node *operands[2]);

#endif
