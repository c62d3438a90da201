#include "ir/op_info.h"

enum { GIVES_SAME, GIVES_BOOL };

#define ARITHMETIC_ROW(name, operand_count, result, types, ...) \
    {#name, IR_EFFECT_PURE, operand_count, IR_TYPES_##types, GIVES_##result, NULL},
#define MATH_ROW(name, operand_count, function) \
    {#name, IR_EFFECT_PURE, operand_count, IR_TYPES_FLOATS, false, #function},
#define OTHER_ROW(name, effect) {#name, IR_EFFECT_##effect, 0, 0, false, NULL},

const ir_op_info ir_ops[IR_OP_COUNT] = {IR_ARITHMETIC_OPS(ARITHMETIC_ROW) IR_MATH_OPS(MATH_ROW)
                                            IR_OTHER_OPS(OTHER_ROW)};

bool ir_is_commutative(ir_op op) {
    switch (op) {
    case IR_ADD:
    case IR_MULTIPLY:
    case IR_MULTIPLY_HIGH:
    case IR_FMA:
    case IR_MINIMUM:
    case IR_MAXIMUM:
    case IR_MINIMUM_NUMBER:
    case IR_MAXIMUM_NUMBER:
    case IR_AND:
    case IR_OR:
    case IR_XOR:
    case IR_EQUAL:
    case IR_NOT_EQUAL: return true;
    default: return false;
    }
}

const char *ir_type_name(ir_type type) {
    static const char *const names[IR_TYPE_COUNT] = {"bool", "i8",  "i16", "i32",  "i64", "u8", "u16",
                                                     "u32",  "u64", "f16", "bf16", "f32", "f64"};
    return names[type];
}
