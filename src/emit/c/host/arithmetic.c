/* Pure ops on vectors. */
#include "emit/c/host/lanes.h"
#include "ir/semantics.h"

#include <string.h>

/* What a helper costs on a vector of two registers. */
enum { LANE_BY_LANE_WORK = 32, HALVED_WORK = 4 };

const char *select_lanes(lane_writer *l, ir_type type, const char *mask, const char *chosen,
                         const char *other) {
    return C_FORMAT(l->w, "select_%s(%s, %s, %s)", ir_type_name(type), mask, chosen, other);
}

static const char *call_helper(lane_writer *l, const char *stem, ir_type type, const char *arguments) {
    return C_FORMAT(l->w, "%s_%s(%s)", stem, ir_type_name(type), arguments);
}

/* Calls a function that gives `scalar`, an expression in a[lane] and b[lane], for each lane. */
static const char *apply_by_lane(lane_writer *l, ir_type to, ir_type from, const char *scalar,
                                 const char *first, const char *second) {
    c_writer *w = l->w;
    const char *given = vector_type(l, from), *made = vector_type(l, to);
    const char *body = C_FORMAT(w, "(%s a, %s b) { %s x = {0}; EVERY_LANE x[lane] = %s; return x; }", given,
                                given, made, scalar);
    int number = 0;
    while (number < l->lane_functions.count && strcmp(l->lane_functions.items[number], body) != 0) number++;
    if (number == l->lane_functions.count) {
        ARENA_PUSH(w->module->memory, &l->lane_functions, body);
        append(w->module->code, "OUT_OF_LINE %s by_lane%d%s\n", made, number, body);
    }
    return C_FORMAT(w, "by_lane%d(%s, %s)", number, first, second ? second : vector_constant(l, from, 0));
}

/* ---- Conversions ---- */

static const char *convert_plainly(lane_writer *l, ir_type to, const char *vector) {
    return C_FORMAT(l->w, "CONVERT(%s, %s)", vector, vector_type(l, to));
}

static const char *resize_integers(lane_writer *l, ir_type to, ir_type from, const char *vector) {
    if (to == from) return vector;
    if (ir_type_size(to) == ir_type_size(from)) return C_FORMAT(l->w, "(%s)%s", vector_type(l, to), vector);
    if (ir_type_size(from) < 4) return resize_integers(l, to, IR_I32, call_helper(l, "extend", from, vector));
    if (ir_type_size(to) < 4)
        return call_helper(l, "shorten_to", to, resize_integers(l, IR_I32, from, vector));
    return convert_plainly(l, to, vector);
}

static const char *saturate_lanes(lane_writer *l, ir_type to, ir_type from, const char *vector) {
    c_writer *w = l->w;
    const char *x = c_temporary(w, vector_type(l, from), vector);
    uint64_t highest = ir_type_mask(to) >> ir_is_signed(to), lowest = ir_is_signed(to) ? highest + 1 : 0;
    const char *top = vector_constant(l, from, ir_fold_conversion(from, to, highest));
    const char *bottom = vector_constant(l, from, ir_fold_conversion(from, to, lowest));
    const char *is_low = call_helper(l, "less_equal", from, C_FORMAT(w, "%s, %s", x, bottom));
    const char *is_high = call_helper(l, "less_equal", from, C_FORMAT(w, "%s, %s", top, x));
    const char *is_below_top = call_helper(l, "less", from, C_FORMAT(w, "%s, %s", x, top));
    const char *within = select_lanes(l, from, is_low, bottom,
                                      select_lanes(l, from, is_below_top, x, vector_constant(l, from, 0)));
    ir_type wide = ir_type_size(to) < 4 ? IR_I32 : to;
    return select_lanes(l, to, is_high, vector_constant(l, to, highest),
                        resize_integers(l, to, wide, convert_plainly(l, wide, within)));
}

const char *convert_lanes(lane_writer *l, ir_type to, ir_type from, const char *vector) {
    if (to == from) return vector;
    if (from == IR_BOOL)
        return select_lanes(l, to, vector, vector_constant(l, to, ir_fold_conversion(to, IR_BOOL, 1)),
                            vector_constant(l, to, 0));
    if (from == IR_F16 || from == IR_BF16)
        return convert_lanes(l, to, IR_F32, call_helper(l, "widen", from, vector));
    if (ir_is_integer(from) && ir_is_integer(to)) return resize_integers(l, to, from, vector);
    if (ir_type_size(from) < 4) return convert_lanes(l, to, IR_I32, resize_integers(l, IR_I32, from, vector));
    if (to == IR_BOOL)
        return call_helper(l, "not_equal", from,
                           C_FORMAT(l->w, "%s, %s", vector, vector_constant(l, from, 0)));
    if (to == IR_F16 || to == IR_BF16)
        return from == IR_F32
                   ? call_helper(l, "narrow_to", to, vector)
                   : apply_by_lane(l, to, from, c_conversion(l->w, to, from, "a[lane]"), vector, NULL);
    return ir_is_float(to) ? convert_plainly(l, to, vector) : saturate_lanes(l, to, from, vector);
}

/* ---- Arithmetic ---- */

static const char *const operators[IR_OP_COUNT] = {
    [IR_ADD] = "+",         [IR_SUBTRACT] = "-",    [IR_MULTIPLY] = "*", [IR_DIVIDE] = "/",
    [IR_REMAINDER] = "%",   [IR_AND] = "&",         [IR_OR] = "|",       [IR_XOR] = "^",
    [IR_SHIFT_LEFT] = "<<", [IR_SHIFT_RIGHT] = ">>"};

/* Whether C's own operator does what the op does. */
static bool takes_operator(const ir_instruction *pure) {
    const ir_value *last = pure->operands[pure->operand_count - 1];
    if (pure->op == IR_SHIFT_LEFT || pure->op == IR_SHIFT_RIGHT)
        return ir_is_constant(last) && last->bits < (uint64_t)ir_type_bits(last->type);
    if (ir_is_integer(last->type) && (pure->op == IR_DIVIDE || pure->op == IR_REMAINDER))
        return ir_is_constant(last) && last->bits != 0 && last->bits != ir_type_mask(last->type);
    return operators[pure->op] != NULL;
}

static bool has_helper(ir_op op, ir_type type) {
    if (op == IR_MULTIPLY_HIGH) return ir_type_size(type) == 4;
    return op != IR_DIVIDE && op != IR_REMAINDER && op != IR_COUNT_ONES && op != IR_LEADING_ZEROS;
}

/* The op's name in lower case, whatever the locale. */
static const char *helper_stem(lane_writer *l, ir_op op) {
    if (op == IR_MULTIPLY_HIGH) return "high_product";
    char *stem = arena_string(l->w->module->memory, ir_ops[op].name, strlen(ir_ops[op].name));
    for (char *at = stem; *at; at++)
        if (*at != '_') *at = (char)(*at - 'A' + 'a');
    return stem;
}

static const char *arithmetic_on_lanes(lane_writer *l, const ir_instruction *pure, const char *const *x) {
    c_writer *w = l->w;
    ir_type type = pure->operands[0]->type;
    if (pure->op == IR_NEGATE) return C_FORMAT(w, "-%s", x[0]);
    if (pure->op == IR_NOT) return C_FORMAT(w, type == IR_BOOL ? "%s ^ ALL_LANES" : "~%s", x[0]);
    if (takes_operator(pure)) return C_FORMAT(w, "%s %s %s", x[0], operators[pure->op], x[1]);
    if (!has_helper(pure->op, type))
        return apply_by_lane(l, type, type,
                             c_arithmetic(w, pure->op, type, (const char *[]){"a[lane]", "b[lane]"}), x[0],
                             x[1]);
    if (ir_type_size(type) == 8) count_work(l, type, type == IR_F64 ? LANE_BY_LANE_WORK : HALVED_WORK);
    const char *arguments = x[0];
    for (int i = 1; i < pure->operand_count; i++) arguments = C_FORMAT(w, "%s, %s", arguments, x[i]);
    return call_helper(l, helper_stem(l, pure->op), type, arguments);
}

static const char *vector_expression(lane_writer *l, const ir_instruction *pure) {
    if (pure->op == IR_LANE_ID) return C_FORMAT(l->w, "ramp_u32(THREAD, 1) %% %d", HOST_SUBGROUP_WIDTH);
    const char *x[3] = {0};
    for (int i = 0; i < pure->operand_count; i++) x[i] = vector_of(l, pure->operands[i]);
    ir_type from = pure->operands[0]->type, to = pure->results[0]->type;
    count_work(l, ir_type_size(from) > ir_type_size(to) ? from : to, 1);
    switch (pure->op) {
    case IR_SELECT:
        if (ir_type_size(to) == 8) count_work(l, to, HALVED_WORK);
        return select_lanes(l, to, x[0], x[1], x[2]);
    case IR_CONVERT: return convert_lanes(l, to, from, x[0]);
    case IR_BIT_CAST: return C_FORMAT(l->w, "(%s)%s", vector_type(l, to), x[0]);
    default: return arithmetic_on_lanes(l, pure, x);
    }
}

void write_pure(lane_writer *l, const ir_instruction *pure) {
    if (pattern_of(l, pure->results[0]).kind == SPREAD_VARYING)
        set_vector(l, pure->results[0], vector_expression(l, pure));
    else
        write_as_scalar(l, pure);
}
