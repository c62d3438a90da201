/* Inclusive scans along an axis, which is not negative. The result has the type and shape of `x`; narrower
 * types are accumulated in 32 bits. Up to 16 elements are combined strictly in order. They pass NULL on. */
#ifndef KILN_ROUTINES_SCAN_H
#define KILN_ROUTINES_SCAN_H

#include "graph/build.h"

/* With IR_ADD or IR_MULTIPLY, or any other associative op of the IR that takes the type. */
node *scan_along(ir_op op, node *x, int axis);
/* With an associative function from the parts of two accumulated values, the earlier first, to those of one.
 * It is also given values that are then thrown away. */
node *scan_with_function(const ir_function *function, node *x, int axis);

#endif
