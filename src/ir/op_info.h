/* What is known of each op, from the rows of the op table. */
#ifndef KILN_IR_OP_INFO_H
#define KILN_IR_OP_INFO_H

#include "ir/ir.h"

/* Sets of types, with a bit for each ir_type. */
enum {
    IR_TYPES_INTEGERS = 1 << IR_I32 | 1 << IR_I64 | 1 << IR_U32 | 1 << IR_U64,
    IR_TYPES_FLOATS = 1 << IR_F32 | 1 << IR_F64,
    IR_TYPES_NUMBERS = IR_TYPES_INTEGERS | IR_TYPES_FLOATS,
    IR_TYPES_BITWISE = IR_TYPES_INTEGERS | 1 << IR_BOOL
};

typedef enum {
    IR_EFFECT_PURE,
    IR_EFFECT_READS,
    IR_EFFECT_COLLECTIVE,
    IR_EFFECT_WRITES,
    IR_EFFECT_NESTS,
    IR_EFFECT_ENDS
} ir_effect;

typedef struct {
    const char *name; /* "ADD" */
    ir_effect effect;
    /* The rest is zero but for arithmetic and math ops. */
    int operand_count;
    unsigned types;
    bool gives_bool;
    const char *function; /* Of a math op: "sin". */
} ir_op_info;

extern const ir_op_info ir_ops[IR_OP_COUNT];

static inline bool ir_is_math(ir_op op) { return ir_ops[op].function != NULL; }
static inline bool ir_is_arithmetic(ir_op op) { return ir_ops[op].operand_count && !ir_is_math(op); }
static inline bool ir_op_takes(ir_op op, ir_type type) { return ir_ops[op].types >> type & 1; }
/* Whether the first two operands can change places. */
bool ir_is_commutative(ir_op op);

#endif
