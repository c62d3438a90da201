/* Reading the arrays of a layer. */
#ifndef KILN_NN_INPUTS_H
#define KILN_NN_INPUTS_H

#include "array/arguments.h"
#include "array/formulas.h"
#include "array/reductions.h"

/* Reads real arrays as their common floating type. After the first `required`, a NULL stays NULL. */
kiln_status read_layer_inputs(int count, int required, kiln_array *const *arrays, node **values);

/* In the type that arithmetic on it should run in. */
static inline node *widened(node *x) { return x ? node_cast(x, accumulator_dtype(x->dtype)) : NULL; }

/* A vector with an entry for each channel, shaped to broadcast along axis 1 of `x`; or a refusal. */
node *along_channels(node *vector, const char *name, const node *x);

#endif
