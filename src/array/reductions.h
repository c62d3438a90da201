/* Reductions on nodes, with NumPy's meaning. They pass NULL on. */
#ifndef KILN_ARRAY_REDUCTIONS_H
#define KILN_ARRAY_REDUCTIONS_H

#include "graph/build.h"

typedef struct {
    axis_set axes;
    bool keep;
} reduced_axes;

/* Reads the array and resolves the axes against it. */
node *read_for_reduction(kiln_array *x, const kiln_axes *axes, reduced_axes *over);
/* How many elements go into each result. */
int64_t count_reduced(const node *x, reduced_axes over);

/* With IR_ADD, IR_MULTIPLY, IR_MINIMUM or IR_MAXIMUM. The result has the type of `x`; narrower types are
 * accumulated in 32 bits. An extreme of nothing is refused. */
node *reduce_with(ir_op op, node *x, reduced_axes over);
node *position_of_extreme(ir_op op, node *x, reduced_axes over);
/* Of floating values. */
node *mean_of(node *x, reduced_axes over);

/* The type of NumPy's sum or product of such values. */
kiln_dtype total_dtype(kiln_dtype dtype);
/* The type that values of this type are accumulated in. */
kiln_dtype accumulator_dtype(kiln_dtype dtype);

#endif
