/* Convolutions by cuDNN 8 or 9. Call these inside a public call. */
#ifndef KILN_LIBS_CONVOLUTION_H
#define KILN_LIBS_CONVOLUTION_H

#include "device/library_calls.h"

/* A convolution relates three arrays, and any one of them can be computed from the other two: the output
 * itself, or the adjoint for the input or the weight. */
typedef enum {
    CONVOLUTION_INPUT,
    CONVOLUTION_WEIGHT,
    CONVOLUTION_OUTPUT,
    CONVOLUTION_ROLES
} convolution_role;

/* Only ints, so that it can be compared as bytes; what is unused is 0. Arrays are dense, aligned to 16 bytes,
 * and have fewer than 2^31 elements. */
typedef struct {
    int dtype, computed, spatial_rank /* 2 or 3 */, groups;
    int has_channels_last, allows_tf32;
    int extents[CONVOLUTION_ROLES][5]; /* With the channels second, wherever they lie. */
    int strides[3], paddings[3], dilations[3];
} convolution_problem;

typedef struct {
    convolution_problem problem;
    int algorithm, math;
    size_t workspace_bytes;
    device_address arrays[CONVOLUTION_ROLES], workspace;
} convolution_call;

bool can_bind_convolution_library(const device *user);
/* Given the problem, sets all but the addresses. False, with no error, if the library has no way to do it. */
bool plan_convolution(stream *on, convolution_call *planned);
/* It points at `planned`. */
library_call prepare_convolution(const convolution_call *planned);

#endif
