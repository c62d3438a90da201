/* The arithmetic ops. Most are the one instruction of their row; the rest differ from what PTX offers. */
#include "base/floats.h"
#include "emit/ptx/writer.h"

#include <math.h>

#define AS_STEMS(name, operand_count, result, types, integer_ptx, float_ptx, ...) \
    [IR_##name] = {integer_ptx, float_ptx},
static const char *const stems[IR_OP_COUNT][2] = {IR_ARITHMETIC_OPS(AS_STEMS)};
#undef AS_STEMS

static const char *suffix_of(ptx_writer *w, ir_op op, ir_type type) {
    switch (op) {
    case IR_AND:
    case IR_OR:
    case IR_XOR:
    case IR_NOT:
    case IR_SHIFT_LEFT:
    case IR_COUNT_ONES:
    case IR_LEADING_ZEROS: return ptx_bits_type(type);
    case IR_FLOOR:
    case IR_CEILING:
    case IR_TRUNCATE:
    case IR_ROUND_EVEN: return ptx_opcode(w, ptx_type(type), ptx_type(type));
    case IR_NEGATE: return ptx_type(type == IR_U32 ? IR_I32 : type == IR_U64 ? IR_I64 : type);
    default: return ptx_type(type);
    }
}

static const char *opcode_of(ptx_writer *w, ir_op op, ir_type type) {
    return ptx_opcode(w, stems[op][ir_is_float(type)], suffix_of(w, op, type));
}

const char *ptx_float_extreme(ptx_writer *w, ir_op op, ir_type type, const char *a, const char *b) {
    const char *stem = stems[op][0];
    if (type == IR_F32 && w->module->tier >= 80)
        return ptx_compute(w, type, ptx_opcode(w, stem, "NaN.f32"), "%s, %s", a, b);
    const char *number = ptx_compute(w, type, ptx_opcode(w, stem, ptx_type(type)), "%s, %s", a, b);
    const char *is_nan = ptx_compute(w, IR_BOOL, ptx_opcode(w, "setp.nan", ptx_type(type)), "%s, %s", a, b);
    return ptx_select(w, type, is_nan, type == IR_F32 ? "0f7FC00000" : "0d7FF8000000000000", number);
}

/* PTX takes a u32, and shifts everything out if it is too large. */
static const char *shift_count(ptx_writer *w, const ir_value *count) {
    if (count->kind == IR_VALUE_CONSTANT) return ptx_literal(w, IR_U32, count->bits < 64 ? count->bits : 64);
    const char *name = ptx_operand(w, count);
    if (ir_type_size(count->type) == 4) return name;
    return ptx_convert(w, IR_U32, IR_U64, ptx_compute(w, IR_U64, "min.u64", "%s, 64", name));
}

/* ptxas 12 and 13 hold the range of an f32 against a finite constant as if there were no NaN, and so take
 * 0 <= |x| to be always true. */
static bool is_finite_f32_constant(const ir_value *value) {
    return value->kind == IR_VALUE_CONSTANT && value->type == IR_F32 &&
           isfinite(f32_from_bits((uint32_t)value->bits));
}

/* They leave the opposite, unordered comparison alone, and its negation costs no instruction. */
static const char *ordered_comparison(ptx_writer *w, ir_op op, const char *a, const char *b) {
    const char *opposite = op == IR_LESS ? "setp.geu.f32" : "setp.gtu.f32";
    return ptx_compute(w, IR_BOOL, "not.pred", "%s", ptx_compute(w, IR_BOOL, opposite, "%s, %s", a, b));
}

const char *ptx_arithmetic(ptx_writer *w, const ir_instruction *instruction) {
    ir_op op = instruction->op;
    ir_value *const *operands = instruction->operands;
    ir_type type = operands[0]->type, result_type = instruction->results[0]->type;
    bool is_shift = op == IR_SHIFT_LEFT || op == IR_SHIFT_RIGHT;
    if (instruction->operand_count == 1) {
        const char *a = ptx_in_register(w, operands[0]);
        if (op == IR_ABSOLUTE && ir_is_integer(type) && !ir_is_signed(type)) return a;
        if (op != IR_COUNT_ONES && op != IR_LEADING_ZEROS)
            return ptx_compute(w, type, opcode_of(w, op, type), "%s", a);
        return ptx_convert(w, type, IR_U32, ptx_compute(w, IR_U32, opcode_of(w, op, type), "%s", a));
    }
    const char *a = ptx_operand(w, operands[0]);
    if ((op == IR_DIVIDE || op == IR_REMAINDER) && ir_is_integer(type) &&
        operands[1]->kind == IR_VALUE_CONSTANT) {
        const char *result = ptx_divide_by_constant(w, op, a, operands[1]);
        if (result) return result;
    }
    const char *b = is_shift ? shift_count(w, ptx_before_widening(operands[1])) : ptx_operand(w, operands[1]);
    if (op == IR_FMA)
        return ptx_compute(w, type, opcode_of(w, op, type), "%s, %s, %s", a, b, ptx_operand(w, operands[2]));
    if (op == IR_COPY_SIGN)
        return ptx_compute(w, type, ptx_opcode(w, "copysign", ptx_type(type)), "%s, %s", b, a);
    if ((op == IR_LESS || op == IR_LESS_EQUAL) &&
        (is_finite_f32_constant(operands[0]) || is_finite_f32_constant(operands[1])))
        return ordered_comparison(w, op, a, b);
    if ((op == IR_MINIMUM || op == IR_MAXIMUM) && ir_is_float(type))
        return ptx_float_extreme(w, op, type, a, b);
    return ptx_compute(w, result_type, opcode_of(w, op, type), "%s, %s", a, b);
}
