/* The ways to compute one array of a convolution from the other two. */
#ifndef KILN_NN_CONVOLUTION_H
#define KILN_NN_CONVOLUTION_H

#include "libs/convolution.h"
#include "nn/windows.h"

typedef struct {
    windows sliding;
    int64_t batch, channels, filters, groups;
    int64_t computed; /* A convolution_role, as wide as the rest so that the struct has no gaps. */
} convolution;

kiln_shape shape_in_convolution(const convolution *of, convolution_role role);

/* `arrays` are by role, with the computed one NULL. None of the three is empty. */
node *own_convolution(const convolution *of, node *const *arrays);
/* False if no library takes it. Otherwise the result is set, to NULL after a failure. */
bool convolve_by_library(const convolution *of, node *const *arrays, node **result);

static inline node *some_operand(node *const *arrays) { return arrays[0] ? arrays[0] : arrays[1]; }

#endif
