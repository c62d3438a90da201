/* Elementwise operations on nodes of one type, complex ones included, with NumPy's meaning. Like the graph's
 * own constructors, they pass NULL on. */
#ifndef KILN_ARRAY_FORMULAS_H
#define KILN_ARRAY_FORMULAS_H

#include "graph/build.h"

/* A literal of the type of `x`. */
node *constant_like(const node *x, double value);

node *add(node *x, node *y);
node *subtract(node *x, node *y);
node *multiply(node *x, node *y);
/* Of floating values. */
node *divide(node *x, node *y);
node *floor_divide(node *x, node *y);
node *floor_remainder(node *x, node *y);
/* With the sign of `x`, as in C. */
node *truncated_remainder(node *x, node *y);
/* IR_MINIMUM or IR_MAXIMUM, but NaN only if both are. */
node *extreme_number(ir_op op, node *x, node *y);
node *power(node *x, node *y);
node *negative(node *x);
node *reciprocal(node *x);
node *absolute(node *x);
node *sign_of(node *x);
node *next_after(node *x, node *y);
node *rounded(ir_op how, node *x);
/* A math op or square root, of real or complex floating values. */
node *elementary(ir_op op, node *x);

node *real_part(node *x);
node *imaginary_part(node *x);
node *conjugate(node *x);
/* Multiplies or divides each part by a real number. */
node *scale_parts(ir_op op, node *x, node *factor);

node *equal(node *x, node *y);
node *is_nan(node *x);
node *is_infinite(node *x);
node *is_finite(node *x);
node *sign_bit(node *x);
node *logical_not(node *x);

#endif
