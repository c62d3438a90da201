/* Stencils: kernels that read arrays at constant offsets from each thread's place in the grid. Their adjoint
 * would add to each element from several threads. Instead the element's own thread gathers: it works out what
 * each neighbour would have added, by running that neighbour's adjoint. */
#ifndef KILN_IR_DERIVE_STENCIL_H
#define KILN_IR_DERIVE_STENCIL_H

#include "ir/derive/sharing.h"

enum { IR_MOST_STENCIL_PARTS = 8 };

typedef struct {
    int64_t along[3];
} ir_offset;

typedef struct {
    bool is_gathered;
    const ir_value *strides[3]; /* For each axis of the grid. */
    /* For each number of an element: a load of it, and where its shares add up, by direction. */
    const ir_instruction *loads[IR_MOST_STENCIL_PARTS];
    ir_variable *sums[IR_MOST_STENCIL_PARTS];
} ir_stencil_array;

typedef struct {
    ir_stencil_array *arrays; /* By buffer. */
    ARENA_LIST(ir_offset) offsets;
    int *offset_of_load; /* By the id of its first result. */
} ir_stencil;

/* It has no offsets, and no array is gathered, unless the kernel is a stencil that is cheap to repeat. */
ir_stencil ir_find_stencil(const ir_sharing *s);
/* The axis, if the instruction gives a thread's id in the whole grid. Otherwise -1. */
int ir_axis_of_global_id(const ir_function *kernel, const ir_instruction *at);

#endif
