#include "ir/simplify.h"

#include "ir/edit.h"
#include "ir/semantics.h"

static bool is_power_of_two(uint64_t bits) { return bits && !(bits & (bits - 1)); }

static ir_value *fold_constants(ir_builder *b, ir_op op, ir_value *const *operands) {
    uint64_t bits[3] = {0};
    for (int i = 0; i < ir_ops[op].operand_count; i++) {
        if (!ir_is_constant(operands[i])) return NULL;
        bits[i] = operands[i]->bits;
    }
    ir_type type = operands[0]->type;
    return ir_constant(b, ir_ops[op].gives_bool ? IR_BOOL : type, ir_fold(op, type, bits));
}

static ir_value *negate_comparison(ir_builder *b, const ir_instruction *comparison) {
    ir_value *x = comparison->operands[0], *y = comparison->operands[1];
    if (comparison->op == IR_EQUAL) return ir_binary(b, IR_NOT_EQUAL, x, y);
    if (comparison->op == IR_NOT_EQUAL) return ir_binary(b, IR_EQUAL, x, y);
    /* With a NaN, an ordering and its reverse are both false. */
    if (ir_is_float(x->type)) return NULL;
    return ir_binary(b, comparison->op == IR_LESS ? IR_LESS_EQUAL : IR_LESS, y, x);
}

static ir_value *simplify_unary(ir_builder *b, ir_op op, ir_value *x) {
    if (op == IR_ABSOLUTE && ir_is_integer(x->type) && !ir_is_signed(x->type)) return x;
    if (x->kind != IR_VALUE_RESULT) return NULL;
    const ir_instruction *inner = x->definition;
    if ((op == IR_NEGATE || op == IR_NOT) && inner->op == op) return inner->operands[0];
    if (op == IR_ABSOLUTE && (inner->op == IR_ABSOLUTE || inner->op == IR_NEGATE))
        return ir_unary(b, op, inner->operands[0]);
    return op == IR_NOT && ir_ops[inner->op].gives_bool ? negate_comparison(b, inner) : NULL;
}

static ir_value *simplify_float(ir_builder *b, ir_op op, ir_value *x, const ir_value *y) {
    if (!ir_is_constant(y) || (op != IR_MULTIPLY && op != IR_DIVIDE)) return NULL;
    double constant = ir_widen_float(y->type, y->bits);
    if (constant == 1) return x;
    int exponent;
    if (op != IR_DIVIDE || fabs(frexp(constant, &exponent)) != 0.5) return NULL;
    /* The reciprocal of a power of two is exact unless it overflows. */
    ir_value *reciprocal = ir_real(b, y->type, 1 / constant);
    return isinf(ir_widen_float(y->type, reciprocal->bits)) ? NULL : ir_binary(b, IR_MULTIPLY, x, reciprocal);
}

static ir_value *simplify_equal_operands(ir_builder *b, ir_op op, ir_value *x) {
    switch (op) {
    case IR_SUBTRACT:
    case IR_XOR: return ir_constant(b, x->type, 0);
    case IR_AND:
    case IR_OR:
    case IR_MINIMUM:
    case IR_MAXIMUM: return x;
    case IR_EQUAL:
    case IR_LESS_EQUAL: return ir_truth(b, true);
    case IR_NOT_EQUAL:
    case IR_LESS: return ir_truth(b, false);
    default: return NULL;
    }
}

/* (x op c1) op c2 is x op (c1 op c2), for an associative op. */
static ir_value *merge_constants(ir_builder *b, ir_op op, const ir_value *x, ir_value *constant) {
    const ir_instruction *inner = ir_made_by(x, op);
    if (!inner || !ir_is_constant(inner->operands[1])) return NULL;
    return ir_binary(b, op, inner->operands[0], ir_binary(b, op, inner->operands[1], constant));
}

/* C widens a truth value to an int and compares that with 0 to get it back. */
static ir_value *simplify_zero_test(ir_builder *b, ir_op op, const ir_value *x) {
    const ir_instruction *widened = ir_made_by(x, IR_CONVERT);
    if (!widened || widened->operands[0]->type != IR_BOOL) return NULL;
    return op == IR_EQUAL ? ir_unary(b, IR_NOT, widened->operands[0]) : widened->operands[0];
}

static ir_value *simplify_division(ir_builder *b, ir_op op, ir_value *x, uint64_t divisor) {
    if (divisor == 1) return op == IR_DIVIDE ? x : ir_constant(b, x->type, 0);
    if (ir_is_signed(x->type) || !is_power_of_two(divisor)) return NULL;
    if (op == IR_REMAINDER) return ir_binary(b, IR_AND, x, ir_constant(b, x->type, divisor - 1));
    return ir_binary(b, IR_SHIFT_RIGHT, x, ir_integer(b, x->type, __builtin_ctzll(divisor)));
}

static ir_value *simplify_masking(ir_builder *b, ir_op op, ir_value *x, ir_value *mask) {
    if (mask->bits == 0) return op == IR_AND ? mask : x;
    if (mask->bits != ir_type_mask(mask->type)) return merge_constants(b, op, x, mask);
    return op == IR_AND ? x : op == IR_OR ? mask : ir_unary(b, IR_NOT, x);
}

static ir_value *simplify_constant_second(ir_builder *b, ir_op op, ir_value *x, ir_value *y) {
    bool zero = y->bits == 0;
    switch (op) {
    case IR_ADD: return zero ? x : merge_constants(b, op, x, y);
    case IR_SUBTRACT: return ir_binary(b, IR_ADD, x, ir_unary(b, IR_NEGATE, y));
    case IR_MULTIPLY: return zero ? y : y->bits == 1 ? x : merge_constants(b, op, x, y);
    case IR_MULTIPLY_HIGH: return zero ? y : NULL;
    case IR_DIVIDE:
    case IR_REMAINDER: return simplify_division(b, op, x, y->bits);
    case IR_AND:
    case IR_OR:
    case IR_XOR: return simplify_masking(b, op, x, y);
    case IR_SHIFT_LEFT:
    case IR_SHIFT_RIGHT: return zero ? x : NULL;
    case IR_EQUAL:
    case IR_NOT_EQUAL: return zero ? simplify_zero_test(b, op, x) : NULL;
    case IR_LESS: return zero && !ir_is_signed(x->type) ? ir_truth(b, false) : NULL;
    default: return NULL;
    }
}

static ir_value *simplify_zero_first(ir_builder *b, ir_op op, ir_value *zero, ir_value *y) {
    switch (op) {
    case IR_SUBTRACT: return ir_unary(b, IR_NEGATE, y);
    case IR_SHIFT_LEFT:
    case IR_SHIFT_RIGHT: return zero;
    case IR_LESS_EQUAL: return ir_is_signed(y->type) ? NULL : ir_truth(b, true);
    default: return NULL;
    }
}

ir_value *ir_simplify_arithmetic(ir_builder *b, ir_op op, ir_value *const *operands) {
    ir_value *folded = fold_constants(b, op, operands);
    if (folded) return folded;
    ir_value *x = operands[0];
    if (ir_ops[op].operand_count == 1) return simplify_unary(b, op, x);
    ir_value *y = operands[1];
    if (ir_is_float(x->type)) return simplify_float(b, op, x, y);
    if (x == y) return simplify_equal_operands(b, op, x);
    if (ir_is_constant(y)) return simplify_constant_second(b, op, x, y);
    return ir_is_constant(x) && x->bits == 0 ? simplify_zero_first(b, op, x, y) : NULL;
}

static ir_value *simplify_truth_select(ir_builder *b, ir_value *condition, ir_value *if_true,
                                       ir_value *if_false) {
    if (if_true == condition) return ir_binary(b, IR_OR, condition, if_false);
    if (if_false == condition) return ir_binary(b, IR_AND, condition, if_true);
    if (ir_is_constant(if_true))
        return if_true->bits ? ir_binary(b, IR_OR, condition, if_false)
                             : ir_binary(b, IR_AND, ir_unary(b, IR_NOT, condition), if_false);
    if (!ir_is_constant(if_false)) return NULL;
    return if_false->bits ? ir_binary(b, IR_OR, ir_unary(b, IR_NOT, condition), if_true)
                          : ir_binary(b, IR_AND, condition, if_true);
}

ir_value *ir_simplify_select(ir_builder *b, ir_value *condition, ir_value *if_true, ir_value *if_false) {
    if (ir_is_constant(condition)) return condition->bits ? if_true : if_false;
    if (ir_is_same(if_true, if_false)) return if_true;
    const ir_instruction *negation = ir_made_by(condition, IR_NOT);
    if (negation) return ir_select(b, negation->operands[0], if_false, if_true);
    return if_true->type == IR_BOOL ? simplify_truth_select(b, condition, if_true, if_false) : NULL;
}

/* Whether every value of `from` is also one of `to`. */
static bool holds_every_value(ir_type to, ir_type from) {
    static const int significand_bits[IR_TYPE_COUNT] = {
        [IR_F16] = 11, [IR_BF16] = 8, [IR_F32] = 24, [IR_F64] = 53};
    bool is_wider = ir_type_size(to) > ir_type_size(from);
    if (from == IR_BOOL) return true;
    if (ir_is_float(from)) return ir_is_float(to) && is_wider;
    if (ir_is_float(to)) return ir_type_bits(from) <= significand_bits[to];
    return is_wider && (ir_is_signed(to) || !ir_is_signed(from));
}

/* Whether converting through `middle` is the same as converting directly. */
static bool can_skip(ir_type from, ir_type middle, ir_type to) {
    bool wraps = ir_is_integer(from) && ir_is_integer(to);
    if (wraps && ir_is_integer(middle) && ir_type_size(to) <= ir_type_size(middle)) return true;
    /* From a float the last step saturates, where the direct one would wrap. */
    return holds_every_value(middle, from) && !(wraps && ir_is_float(middle));
}

ir_value *ir_simplify_conversion(ir_builder *b, ir_type to, ir_value *x) {
    if (x->type == to) return x;
    if (ir_is_constant(x)) return ir_constant(b, to, ir_fold_conversion(to, x->type, x->bits));
    const ir_instruction *inner = ir_made_by(x, IR_CONVERT);
    if (!inner || !can_skip(inner->operands[0]->type, x->type, to)) return NULL;
    return ir_convert(b, to, inner->operands[0]);
}
