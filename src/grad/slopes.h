/* The derivatives of elementwise functions, which serve both modes. */
#ifndef KILN_GRAD_SLOPES_H
#define KILN_GRAD_SLOPES_H

#include "graph/build.h"

/* What a slope reads. The operands are bits 0 to 2. */
enum { READS_X = 1, READS_Y = 2, READS_RESULT = 8 };

/* `change` times the derivative of `result` by the operand `which`, or NULL if that is zero. The values are
 * real, or complex where the function is holomorphic. */
typedef node *(*slope_function)(node *change, int which, node *const *operands, node *result);

typedef struct {
    slope_function scale;
    uint8_t reads[3];     /* For each operand. */
    bool is_self_adjoint; /* It is not holomorphic, but is its own reverse rule. */
} slope;

/* NULL if there is none. */
const slope *slope_of_op(ir_op op);
const slope *slope_of_function(const ir_function *function);

#endif
