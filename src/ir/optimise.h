/* The passes, in their order. None changes a floating result. */
#ifndef KILN_IR_OPTIMISE_H
#define KILN_IR_OPTIMISE_H

#include "ir/ir.h"

typedef struct {
    int subgroup_width; /* 0 if it is not known. */
    /* Gives the function for a math op, by a name such as "sin_f32". If it is NULL, or finds NULL, the op
     * stays. */
    kiln_status (*find_function)(const char *name, const ir_function **found);
    /* A function in which threads act together is inlined even if it asks not to be. */
    bool inlines_collectives;
} ir_environment;

/* A simpler function with the behaviour and slots of a verified `source`. It and the out-of-line functions
 * that it calls live wholly in `memory`. */
kiln_status ir_optimise(arena *memory, const ir_function *source, const ir_environment *environment,
                        ir_function **optimised);

#endif
