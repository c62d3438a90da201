#include "array/formulas.h"

#include "graph/recording.h"
#include "ir/op_info.h"
#include "kiln/arrays.h"

#include <math.h>
#include <stdio.h>

static bool has_kind(const node *x, dtype_kinds kinds) { return x && is_kind(x->dtype, kinds); }

static bool is_complex(const node *x) { return has_kind(x, KIND_COMPLEX); }

node *constant_like(const node *x, double value) { return x ? node_literal(x->dtype, value) : NULL; }

static node *from_library(const char *stem, int count, node *x, node *y) {
    return x ? node_function(library_function(stem, x->dtype), x->dtype, count, (node *[]){x, y}) : NULL;
}

static node *unary_by_parts(ir_op op, node *x) {
    return is_complex(x) ? node_pair(node_unary(op, node_part(x, 0)), node_unary(op, node_part(x, 1)))
                         : node_unary(op, x);
}

static node *binary_by_parts(ir_op op, node *x, node *y) {
    if (!is_complex(x)) return node_binary(op, x, y);
    return node_pair(node_binary(op, node_part(x, 0), node_part(y, 0)),
                     node_binary(op, node_part(x, 1), node_part(y, 1)));
}

node *add(node *x, node *y) { return binary_by_parts(IR_ADD, x, y); }

node *subtract(node *x, node *y) { return binary_by_parts(IR_SUBTRACT, x, y); }

node *negative(node *x) { return unary_by_parts(IR_NEGATE, x); }

node *multiply(node *x, node *y) {
    return is_complex(x) ? from_library("complex_multiply", 2, x, y) : node_binary(IR_MULTIPLY, x, y);
}

node *divide(node *x, node *y) {
    return is_complex(x) ? from_library("complex_divide", 2, x, y) : node_binary(IR_DIVIDE, x, y);
}

node *floor_divide(node *x, node *y) { return from_library("floor_divide", 2, x, y); }

node *floor_remainder(node *x, node *y) { return from_library("remainder", 2, x, y); }

node *truncated_remainder(node *x, node *y) {
    if (has_kind(x, KIND_REAL)) return node_binary(IR_FMOD, x, y);
    node *zero = constant_like(x, 0);
    return node_select(equal(y, zero), zero, node_binary(IR_REMAINDER, x, y));
}

node *extreme_number(ir_op op, node *x, node *y) {
    if (has_kind(x, KIND_REAL)) op = op == IR_MINIMUM ? IR_MINIMUM_NUMBER : IR_MAXIMUM_NUMBER;
    return node_binary(op, x, y);
}

node *power(node *x, node *y) {
    if (has_kind(x, KIND_REAL)) return node_binary(IR_POW, x, y);
    return from_library(is_complex(x) ? "complex_pow" : "pow", 2, x, y);
}

node *reciprocal(node *x) {
    if (!has_kind(x, KINDS_EXACT)) return divide(constant_like(x, 1), x);
    return node_select(equal(absolute(x), constant_like(x, 1)), x, constant_like(x, 0));
}

node *absolute(node *x) {
    return is_complex(x) ? node_binary(IR_HYPOT, node_part(x, 0), node_part(x, 1))
                         : node_unary(IR_ABSOLUTE, x);
}

node *sign_of(node *x) {
    if (is_complex(x)) return from_library("complex_sign", 1, x, NULL);
    node *zero = constant_like(x, 0);
    node *not_positive = node_select(node_binary(IR_LESS, x, zero), constant_like(x, -1), absolute(x));
    return node_select(node_binary(IR_LESS, zero, x), constant_like(x, 1), not_positive);
}

/* A 16-bit float must step by its own last bit, not by that of the f32 that it is computed in. */
static node *next_narrow_float(node *x, node *y) {
    UNRECORDED;
    node *zero = constant_like(x, 0), *one = node_literal(KILN_I16, 1);
    node *grows = equal(node_binary(IR_LESS, x, y), node_binary(IR_LESS, zero, x));
    node *stepped = add(node_bit_cast(x, KILN_I16), node_select(grows, one, node_literal(KILN_I16, -1)));
    node *smallest = node_binary(IR_COPY_SIGN, node_bit_cast(one, x->dtype), y);
    node *moved = node_select(equal(x, zero), smallest, node_bit_cast(stepped, x->dtype));
    return node_select(node_binary(IR_OR, is_nan(x), is_nan(y)), add(x, y),
                       node_select(equal(x, y), y, moved));
}

node *next_after(node *x, node *y) {
    static const ir_op op = IR_NEXTAFTER;
    if (!x || kiln_dtype_size(x->dtype) > 2) return node_binary(op, x, y);
    return record_primitive(PRIMITIVE_APPLY, &op, sizeof op, 2, (node *[]){x, y}, next_narrow_float(x, y));
}

node *rounded(ir_op how, node *x) { return has_kind(x, KINDS_EXACT) ? x : unary_by_parts(how, x); }

node *elementary(ir_op op, node *x) {
    if (!is_complex(x)) return node_unary(op, x);
    char stem[32];
    snprintf(stem, sizeof stem, "complex_%s", op == IR_SQUARE_ROOT ? "sqrt" : ir_ops[op].function);
    return from_library(stem, 1, x, NULL);
}

node *real_part(node *x) { return is_complex(x) ? node_part(x, 0) : x; }

node *imaginary_part(node *x) {
    if (!x || is_complex(x)) return node_part(x, 1);
    return node_broadcast(node_on(constant_like(x, 0), x->owner), shape_of(x));
}

node *conjugate(node *x) { return is_complex(x) ? node_pair(node_part(x, 0), negative(node_part(x, 1))) : x; }

node *scale_parts(ir_op op, node *x, node *factor) {
    if (!x || part_count(x->dtype) == 1) return node_binary(op, x, factor);
    return node_pair(node_binary(op, node_part(x, 0), factor), node_binary(op, node_part(x, 1), factor));
}

node *equal(node *x, node *y) {
    if (!is_complex(x)) return node_binary(IR_EQUAL, x, y);
    return node_binary(IR_AND, node_binary(IR_EQUAL, node_part(x, 0), node_part(y, 0)),
                       node_binary(IR_EQUAL, node_part(x, 1), node_part(y, 1)));
}

node *logical_not(node *x) { return node_unary(IR_NOT, node_cast(x, KILN_BOOL)); }

node *is_nan(node *x) { return logical_not(equal(x, x)); }

static node *compare_size_with_infinity(ir_op comparison, ir_op joining, node *x) {
    node *infinity = x ? node_literal(real_dtype(x->dtype), INFINITY) : NULL;
    node *of_real = node_binary(comparison, absolute(real_part(x)), infinity);
    return is_complex(x)
               ? node_binary(joining, of_real, node_binary(comparison, absolute(node_part(x, 1)), infinity))
               : of_real;
}

node *is_infinite(node *x) {
    return has_kind(x, KINDS_EXACT) ? is_nan(x) : compare_size_with_infinity(IR_EQUAL, IR_OR, x);
}

node *is_finite(node *x) {
    return has_kind(x, KINDS_EXACT) ? equal(x, x) : compare_size_with_infinity(IR_LESS, IR_AND, x);
}

node *sign_bit(node *x) {
    if (has_kind(x, KIND_REAL)) x = node_bit_cast(x, integer_dtype(kiln_dtype_size(x->dtype), true));
    return node_binary(IR_LESS, x, constant_like(x, 0));
}
