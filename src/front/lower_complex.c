/* Arithmetic in which at least one operand is complex. Products are unfused, and division is Smith's. */
#include "front/lower.h"

/* `y` is NULL for a real operand. */
typedef struct {
    ir_value *x, *y;
} complex_value;

static complex_value by_parts(ir_builder *b, ir_op op, complex_value u, complex_value v) {
    ir_value *x = ir_binary(b, op, u.x, v.x);
    if (u.y && v.y) return (complex_value){x, ir_binary(b, op, u.y, v.y)};
    return (complex_value){x, u.y ? u.y : op == IR_ADD ? v.y : ir_unary(b, IR_NEGATE, v.y)};
}

static complex_value scale(ir_builder *b, ir_op op, complex_value u, ir_value *by) {
    ir_value *x = ir_binary(b, op, u.x, by);
    return (complex_value){x, ir_binary(b, op, u.y, by)};
}

static complex_value multiply(ir_builder *b, complex_value u, complex_value v) {
    if (!u.y || !v.y) return u.y ? scale(b, IR_MULTIPLY, u, v.x) : scale(b, IR_MULTIPLY, v, u.x);
    complex_value by_x = scale(b, IR_MULTIPLY, u, v.x), by_y = scale(b, IR_MULTIPLY, u, v.y);
    ir_value *x = ir_binary(b, IR_SUBTRACT, by_x.x, by_y.y);
    return (complex_value){x, ir_binary(b, IR_ADD, by_y.x, by_x.y)};
}

static complex_value pick(ir_builder *b, ir_value *condition, complex_value u, complex_value v) {
    ir_value *x = ir_select(b, condition, u.x, v.x);
    return (complex_value){x, ir_select(b, condition, u.y, v.y)};
}

static complex_value times_minus_i(ir_builder *b, complex_value u) {
    return (complex_value){u.y, ir_unary(b, IR_NEGATE, u.x)};
}

/* Both operands are turned by a right angle if that makes the divisor's real part the larger. */
static complex_value divide(ir_builder *b, complex_value u, complex_value v) {
    ir_value *width = ir_unary(b, IR_ABSOLUTE, v.x);
    ir_value *is_steep = ir_binary(b, IR_LESS, width, ir_unary(b, IR_ABSOLUTE, v.y));
    u = pick(b, is_steep, times_minus_i(b, u), u);
    v = pick(b, is_steep, times_minus_i(b, v), v);
    ir_value *ratio = ir_binary(b, IR_DIVIDE, v.y, v.x);
    complex_value top = by_parts(b, IR_ADD, u, scale(b, IR_MULTIPLY, times_minus_i(b, u), ratio));
    return scale(b, IR_DIVIDE, top, ir_binary(b, IR_ADD, v.x, ir_binary(b, IR_MULTIPLY, v.y, ratio)));
}

static complex_value operand(const c_node *node, const c_cell *cells) {
    return (complex_value){cells[0].value, !node || node->type->kind == TYPE_COMPLEX ? cells[1].value : NULL};
}

static complex_value completed(ir_builder *b, complex_value u) {
    return (complex_value){u.x, u.y ? u.y : ir_constant(b, u.x->type, 0)};
}

static complex_value compute(ir_builder *b, ir_op op, complex_value u, complex_value v) {
    switch (op) {
    case IR_NEGATE: return times_minus_i(b, times_minus_i(b, u));
    case IR_MULTIPLY: return multiply(b, u, v);
    case IR_DIVIDE: return v.y ? divide(b, completed(b, u), v) : scale(b, IR_DIVIDE, u, v.x);
    case IR_EQUAL:
    case IR_NOT_EQUAL: {
        complex_value each = by_parts(b, op, completed(b, u), completed(b, v));
        return (complex_value){ir_binary(b, op == IR_EQUAL ? IR_AND : IR_OR, each.x, each.y), NULL};
    }
    default: return by_parts(b, op, u, v);
    }
}

c_cell *c_complex_operation(c_lowering *l, const c_node *node, const c_cell *left, const c_cell *right) {
    complex_value result =
        compute(l->b, node->op, operand(node->operands[0], left), operand(node->operands[1], right));
    return c_cells_of(l, node->type->leaf_count, (ir_value *[]){result.x, result.y});
}
