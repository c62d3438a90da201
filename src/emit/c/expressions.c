/* Literals, arithmetic and conversions. */
#include "base/error.h"
#include "emit/c/writer.h"
#include "ir/semantics.h"

#include <inttypes.h>
#include <string.h>

/* ---- Values ---- */

static const char *float_literal(c_writer *w, ir_type type, uint64_t bits) {
    double value = ir_widen_float(type, bits);
    if (!isfinite(value)) return C_FORMAT(w, "%s_from_bits(0x%" PRIX64 "u)", ir_type_name(type), bits);
    /* C++ had no hexadecimal floats before 2017. These many digits give the same number back. */
    text *digits = c_new_text(w->module);
    append(digits, "%.*g", type == IR_F32 ? 9 : 17, value);
    if (text_status(digits) != KILN_OK) leave_arena(w->module->memory, KILN_ERROR_MEMORY);
    return C_FORMAT(w, signbit(value) ? "(%s%s%s)" : "%s%s%s", digits->data,
                    strpbrk(digits->data, ".e") ? "" : ".0", type == IR_F32 ? "f" : "");
}

const char *c_literal(c_writer *w, ir_type type, uint64_t bits) {
    if (ir_op_takes(IR_SQUARE_ROOT, type)) return float_literal(w, type, bits);
    if (type == IR_BOOL || (type == IR_I32 && bits <= INT32_MAX)) return C_FORMAT(w, "%" PRIu64, bits);
    if (type == IR_U32) return C_FORMAT(w, "%" PRIu64 "u", bits);
    int64_t value = (int64_t)ir_widen_integer(type, bits);
    if (value < 0 && value >= -INT32_MAX) return C_FORMAT(w, "((%s)%" PRId64 ")", ir_type_name(type), value);
    return C_FORMAT(w, "((%s)%" PRIu64 "u)", ir_type_name(type), bits);
}

const char *c_value(c_writer *w, const ir_value *value) {
    return ir_is_constant(value) ? c_literal(w, value->type, value->bits) : w->names[value->id];
}

/* ---- Arithmetic, from the C columns of the op table ---- */

#define AS_COLUMNS(name, operand_count, result, types, integer_ptx, float_ptx, integer_c, float_c) \
    [IR_##name] = {#integer_c, #float_c},
static const char *const columns[IR_OP_COUNT][2] = {IR_ARITHMETIC_OPS(AS_COLUMNS)};

/* What a word of a column stands for. */
static const char *translate_word(c_writer *w, const char *word, ir_type type, const char *const *operands) {
    static const char *const typed[][2] = {
        {"IS_BELOW", "is_below"}, {"IS_MINUS_ONE", "is_minus_one"}, {"MULTIPLY_HIGH", "multiply_high"}};
    if (!word[1] && *word >= 'a' && *word <= 'c') return operands[*word - 'a'];
    if (!strcmp(word, "T")) return ir_type_name(type);
    if (!strcmp(word, "U")) return ir_type_size(type) == 8 ? "u64" : "u32";
    if (!strcmp(word, "BITS")) return C_FORMAT(w, "%d", ir_type_bits(type));
    if (!strcmp(word, "__builtin_popcountll")) return "COUNT_ONES";
    if (!strcmp(word, "__builtin_clzll")) return "LEADING_ZEROS";
    for (size_t i = 0; i < COUNT_OF(typed); i++)
        if (!strcmp(word, typed[i][0])) return C_FORMAT(w, "%s_%s", typed[i][1], ir_type_name(type));
    bool is_function = *word >= 'a' && *word <= 'z';
    return is_function && type == IR_F32 ? C_FORMAT(w, "%sf", word) : word;
}

const char *c_arithmetic(c_writer *w, ir_op op, ir_type type, const char *const *operands) {
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_";
    if (op == IR_NOT && type == IR_BOOL) return C_FORMAT(w, "!%s", operands[0]);
    const char *made = "", *rest = columns[op][ir_is_float(type)];
    if (!rest)
        leave_arena(w->module->memory,
                    fail_internally(cause("there is no C for the op %s", ir_ops[op].name)));
    while (*rest) {
        size_t gap = strcspn(rest, letters), length = strspn(rest + gap, letters);
        const char *word = arena_string(w->module->memory, rest + gap, length);
        made = C_FORMAT(w, "%s%.*s%s", made, (int)gap, rest,
                        length ? translate_word(w, word, type, operands) : "");
        rest += gap + length;
    }
    return made;
}

/* ---- Conversions ---- */

static bool is_half(ir_type type) { return type == IR_F16 || type == IR_BF16; }

static const char *saturate(c_writer *w, ir_type to, ir_type from, const char *x) {
    uint64_t highest = ir_type_mask(to) >> ir_is_signed(to), lowest = ir_is_signed(to) ? highest + 1 : 0;
    return C_FORMAT(w, "(%s != %s ? 0 : %s >= %s ? %s : %s <= %s ? %s : (%s)%s)", x, x, x,
                    c_literal(w, from, ir_fold_conversion(from, to, highest)), c_literal(w, to, highest), x,
                    c_literal(w, from, ir_fold_conversion(from, to, lowest)), c_literal(w, to, lowest),
                    ir_type_name(to), x);
}

/* An f32 that rounds to a 16-bit float as `x` itself does. */
static const char *before_halving(c_writer *w, ir_type from, const char *x) {
    if (from == IR_F32 || ir_type_size(from) < 4) return C_FORMAT(w, "(f32)%s", x);
    if (from == IR_I64 || from == IR_U64) x = C_FORMAT(w, "%s_to_odd_f64(%s)", ir_type_name(from), x);
    return C_FORMAT(w, "f64_to_odd_f32(%s)", x);
}

const char *c_conversion(c_writer *w, ir_type to, ir_type from, const char *operand) {
    if (to == from) return operand;
    if (is_half(from))
        return c_conversion(w, to, IR_F32, C_FORMAT(w, "%s_to_f32(%s)", ir_type_name(from), operand));
    if (to == IR_BOOL) return C_FORMAT(w, "(%s != 0)", operand);
    if (is_half(to)) return C_FORMAT(w, "f32_to_%s(%s)", ir_type_name(to), before_halving(w, from, operand));
    if (ir_is_float(from) && !ir_is_float(to)) return saturate(w, to, from, operand);
    return C_FORMAT(w, "(%s)%s", ir_type_name(to), operand);
}

const char *c_bit_cast(c_writer *w, ir_type to, ir_type from, const char *operand) {
    if (to == from) return operand;
    if (ir_op_takes(IR_SQUARE_ROOT, from)) operand = C_FORMAT(w, "%s_bits(%s)", ir_type_name(from), operand);
    if (ir_op_takes(IR_SQUARE_ROOT, to)) return C_FORMAT(w, "%s_from_bits(%s)", ir_type_name(to), operand);
    return C_FORMAT(w, "(%s)%s", ir_type_name(to), operand);
}

const char *c_from_slot(c_writer *w, ir_type type, const char *slot) {
    if (type == IR_BOOL) return C_FORMAT(w, "((u8)%s != 0)", slot);
    return c_bit_cast(w, type, type == IR_F32 ? IR_U32 : IR_U64,
                      type == IR_F32 ? C_FORMAT(w, "(u32)%s", slot) : slot);
}

const char *c_expression(c_writer *w, const ir_instruction *pure) {
    if (!pure->operand_count) return w->module->dialect->thread_query(w, pure);
    const char *operands[3] = {"", "", ""};
    for (int i = 0; i < pure->operand_count; i++) operands[i] = c_value(w, pure->operands[i]);
    ir_type from = pure->operands[0]->type, to = pure->results[0]->type;
    switch (pure->op) {
    case IR_SELECT: return C_FORMAT(w, "%s ? %s : %s", operands[0], operands[1], operands[2]);
    case IR_CONVERT: return c_conversion(w, to, from, operands[0]);
    case IR_BIT_CAST: return c_bit_cast(w, to, from, operands[0]);
    default: return c_arithmetic(w, pure->op, from, operands);
    }
}
