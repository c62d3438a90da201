/* Contractions by cuTENSOR 2. Call these inside a public call. */
#ifndef KILN_LIBS_CONTRACTION_H
#define KILN_LIBS_CONTRACTION_H

#include "device/library_calls.h"

typedef struct {
    int64_t extents[KILN_MAX_RANK], strides[KILN_MAX_RANK]; /* Strides are positive, and in elements. */
    int32_t labels[KILN_MAX_RANK];
    int32_t rank, alignment; /* Of its address, in bytes, up to 256. */
} contraction_tensor;

/* It is compared as bytes, so what is unused is 0. */
typedef struct {
    int32_t dtype, allows_tf32;
    contraction_tensor tensors[3]; /* The two operands, and the result. */
} contraction_problem;

typedef struct {
    contraction_problem problem;
    device_address addresses[3], workspace;
    uint64_t workspace_bytes;
} contraction_call;

bool can_bind_contraction_library(const device *user);
/* Given the problem, sets the size of the work space. False, with no error, if the library cannot do it. */
bool plan_contraction(stream *on, contraction_call *planned);
/* It points at `planned`. */
library_call prepare_contraction(const contraction_call *planned);

#endif
