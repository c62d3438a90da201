/* Comparing the operands of public functions. */
#ifndef KILN_ARRAY_COMPARISONS_H
#define KILN_ARRAY_COMPARISONS_H

#include "graph/build.h"

/* By IR_EQUAL, IR_LESS or IR_LESS_EQUAL. Integers compare exactly, whatever their types. */
node *compare_operands(ir_op op, kiln_arg x1, kiln_arg x2);

#endif
