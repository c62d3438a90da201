/* The softmax, as an operation: its own rules need no derivative of the maximum that keeps it in range. */
#ifndef KILN_NN_SOFTMAX_H
#define KILN_NN_SOFTMAX_H

#include "graph/build.h"

typedef enum {
    SOFTMAX_PLAIN,
    SOFTMAX_LOGARITHM,
    SOFTMAX_MASKED /* A row of nothing but -inf gives zeros, and not NaN. */
} softmax_form;

/* Of f32 or f64 values. It passes NULL on. */
node *softmax(node *x, int axis, softmax_form form);

#endif
