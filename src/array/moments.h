/* What means and variances are made of. These pass NULL on. */
#ifndef KILN_ARRAY_MOMENTS_H
#define KILN_ARRAY_MOMENTS_H

#include "array/reductions.h"

/* A real or complex `x` with each part combined with the real `y`, by IR_MULTIPLY or IR_DIVIDE. */
node *scale_by(ir_op op, node *x, node *y);

/* Of floating values, where `counts` is true. */
node *mean_where(node *x, node *counts, reduced_axes over);

#endif
