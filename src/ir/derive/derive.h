/* Derivatives of kernels and of functions of numbers. docs/kernel-derivatives.md describes the method.
 *
 * A shadow is a global buffer that holds a derivative of another, element for element, as f32 if that one has
 * 16-bit floats. */
#ifndef KILN_IR_DERIVE_DERIVE_H
#define KILN_IR_DERIVE_DERIVE_H

#include "ir/optimise.h"

/* What a slot of a kernel's arguments is to its derivative. */
typedef enum {
    IR_ROLE_SHADOWED = 1, /* A buffer of floats that is given shadows. */
    IR_ROLE_INPUT = 2,    /* The derivative is with respect to what it holds at the start. */
    IR_ROLE_OUTPUT = 4,   /* The derivative is of what it holds at the end. */
    IR_ROLE_KEPT = 8,     /* The new kernel must write it as the old one does. */
    IR_ROLE_NARROW = 16,  /* Its floats have 16 bits. */
    IR_ROLE_SPREAD = 32,  /* It holds one number. In reverse, each shadow has IR_SPREAD, which add up. */
    IR_ROLE_DROPPED = 64, /* A buffer that the new kernel must not touch. */
    IR_ROLE_STRIDE =
        128 /* A parameter that multiplies one subscript of an array, which is within its axis. */
} ir_role;

/* Enough that the groups which add to one number seldom meet. */
enum { IR_SPREAD = 4096 };

typedef enum {
    IR_FORWARD, /* The kernel, with each shadow following its buffer. */
    /* Shadows go from the cotangents of the buffers at the end to those at the start. It may need a tape of
     * some 32-bit words for each thread of the launch... */
    IR_REVERSE,
    IR_MEASURE_TAPE, /* ...and this raises the i64 at the tape's address to their number. */
    IR_GATHER        /* The part of a stencil's adjoint that IR_REVERSE leaves out. It must run first. */
} ir_mode;

typedef struct {
    ir_mode mode;
    int width;                  /* How many shadows each buffer has. */
    const uint8_t *roles;       /* By slot. */
    size_t launch_shared_bytes; /* At least what any launch will give the shared buffer that it sizes. */
} ir_kernel_request;

typedef struct {
    ir_function *function;
    bool has_gather;
} ir_derived_kernel;

/* The new kernel has the old one's slots, then `width` for each buffer with shadows, in the order of those
 * slots, and then one for the tape unless it is in forward mode. It lives in `memory`, and is not optimised.
 */
kiln_status ir_derive_kernel(arena *memory, const ir_function *source, const ir_environment *environment,
                             const ir_kernel_request *request, ir_derived_kernel *derived);

/* A function with the same parameters and types of results, which gives the derivative of each result with
 * respect to one parameter. */
kiln_status ir_derive_function(arena *memory, const ir_function *source, const ir_environment *environment,
                               int parameter, ir_function **derived);

typedef enum { IR_UNUSED = 0, IR_IS_READ = 1, IR_IS_WRITTEN = 2 } ir_buffer_use;
/* Sets the uses of a kernel's global buffers, by slot. */
void ir_find_buffer_uses(const ir_function *kernel, uint8_t *uses);

#endif
