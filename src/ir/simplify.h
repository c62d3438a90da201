/* The builder's exact identities. Each returns an equal value that is simpler, or NULL if it knows none. */
#ifndef KILN_IR_SIMPLIFY_H
#define KILN_IR_SIMPLIFY_H

#include "ir/build.h"

/* A commutative op with one constant operand has it second. */
ir_value *ir_simplify_arithmetic(ir_builder *b, ir_op op, ir_value *const *operands);
ir_value *ir_simplify_select(ir_builder *b, ir_value *condition, ir_value *if_true, ir_value *if_false);
ir_value *ir_simplify_conversion(ir_builder *b, ir_type to, ir_value *x);

#endif
