/* A user's functions of numbers, in forms that can be differentiated. They pass NULL on. */
#ifndef KILN_KERNEL_FUNCTION_RULES_H
#define KILN_KERNEL_FUNCTION_RULES_H

#include "array/reductions.h"

/* As node_function. */
node *map_function(const ir_function *function, kiln_dtype dtype, int count, node *const *operands);
/* These are made of maps, over halves of what is left. `x` is not empty for a reduction. */
node *reduce_in_pairs(const ir_function *function, node *x, reduced_axes over);
node *scan_in_pairs(const ir_function *function, node *x, int axis);

#endif
