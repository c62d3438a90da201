/* Samples of arithmetic and conversions. */
#include "emit/corpus.h"

#define AS_ROW(name, operand_count, result, types, ...) {#name, IR_##name, types},
static const struct {
    const char *name;
    ir_op op;
    unsigned types;
} rows[] = {IR_ARITHMETIC_OPS(AS_ROW)};

static known constant(sample *s, ir_type type, uint64_t bits) {
    FILL_CELLS(s, same, bits);
    return (known){ir_constant(&s->b, type, bits), same};
}

static void expect_op(sample *s, const char *label, ir_op op, known a, known b, known c) {
    ir_type type = a.value->type;
    ir_value *result = ir_apply(&s->b, op, (ir_value *[]){a.value, b.value, c.value});
    /* Any result is allowed for a divisor of zero. */
    bool divides = (op == IR_DIVIDE || op == IR_REMAINDER) && ir_is_integer(type);
    ir_value *zero = ir_constant(&s->b, type, 0);
    if (divides) result = ir_select(&s->b, ir_binary(&s->b, IR_EQUAL, b.value, zero), zero, result);
    SHOULD_BE(s, label, result,
              divides && !b.bits[t] ? 0 : ir_fold(op, type, (uint64_t[]){a.bits[t], b.bits[t], c.bits[t]}));
}

/* Every pair of edge cases, then a group of other values. */
static void build_arithmetic(sample *s, ir_type type) {
    enum { PAIRS = EDGE_COUNT * EDGE_COUNT };
    begin_plain_sample(s, PAIRS / SAMPLE_GROUP_SIZE + 1);
    GIVEN(s, a, type, hard_value(type, t < PAIRS ? t / EDGE_COUNT : t));
    GIVEN(s, b, type, hard_value(type, t < PAIRS ? t % EDGE_COUNT : 3 * t));
    GIVEN(s, c, type, hard_value(type, t % 61));
    known fixed = constant(s, type, hard_value(type, type == IR_I32 || type == IR_U64 ? 6 : 7));
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (!(rows[i].types & TYPE_BIT(type))) continue;
        expect_op(s, rows[i].name, rows[i].op, a, b, c);
        expect_op(s, arena_format(s->memory, "%s of a constant", rows[i].name), rows[i].op, fixed, b, fixed);
        expect_op(s, arena_format(s->memory, "%s by a constant", rows[i].name), rows[i].op, a, fixed, c);
    }
    if (type == IR_I64 || type == IR_U64) {
        GIVEN(s, narrow, IR_I32, hard_value(IR_I32, t % EDGE_COUNT));
        FILL_CELLS(s, widened, (int32_t)narrow.bits[t]);
        expect_op(s, "a shift by a widened count", IR_SHIFT_RIGHT, a,
                  (known){ir_convert(&s->b, type, narrow.value), widened}, c);
    }
    if (!ir_is_float(type)) return;
    ir_value *product = ir_binary(&s->b, IR_MULTIPLY, a.value, c.value);
    SHOULD_BE(
        s, "a product rounded before a sum", ir_binary(&s->b, IR_ADD, product, b.value),
        ir_fold(IR_ADD, type,
                (uint64_t[3]){ir_fold(IR_MULTIPLY, type, (uint64_t[3]){a.bits[t], c.bits[t]}), b.bits[t]}));
}

/* Dividends are edge cases, then the multiples of each divisor that are nearest to them, and one less. */
static void build_division(sample *s, ir_type type) {
    begin_plain_sample(s, 1);
    uint64_t top_bit = UINT64_C(1) << (8 * ir_type_size(type) - 1);
    const uint64_t divisors[] = {2,       3,          7, 1024, 641, 1000003, (uint64_t)-5, (uint64_t)-16,
                                 top_bit, top_bit - 1};
    for (size_t i = 0; i < COUNT_OF(divisors); i++) {
        known by = constant(s, type, low_bits(type, divisors[i]));
        FILL_CELLS(s, near, hard_value(type, t / 3));
        FILL_CELLS(s, excess, ir_fold(IR_REMAINDER, type, (uint64_t[3]){near[t], by.bits[t]}));
        GIVEN(s, x, type, t % 3 == 0 ? near[t] : near[t] - excess[t] - (t % 3 == 1));
        expect_op(s, "a quotient", IR_DIVIDE, x, by, by);
        expect_op(s, "a remainder", IR_REMAINDER, x, by, by);
    }
}

static void build_conversions(sample *s, ir_type from) {
    ir_builder *b = &s->b;
    begin_plain_sample(s, 4);
    GIVEN(s, x, from, hard_value(from, t));
    for (int i = 0; i < IR_TYPE_COUNT; i++) {
        ir_type to = (ir_type)i;
        const char *name = ir_type_name(to);
        ir_value *converted = ir_convert(b, to, x.value);
        SHOULD_BE(s, name, converted, ir_fold_conversion(to, from, x.bits[t]));
        if (ir_type_size(to) < 4)
            SHOULD_BE(s, arena_format(s->memory, "%s, then f32", name), ir_convert(b, IR_F32, converted),
                      ir_fold_conversion(IR_F32, to, ir_fold_conversion(to, from, x.bits[t])));
        if (to != IR_BOOL && from != IR_BOOL && ir_type_size(to) == ir_type_size(from))
            SHOULD_BE(s, arena_format(s->memory, "bits as %s", name), ir_bit_cast(b, to, x.value), x.bits[t]);
    }
    GIVEN(s, chooser, IR_BOOL, t % 3 == 0);
    uint64_t other = hard_value(from, 3);
    SHOULD_BE(s, "select", ir_select(b, chooser.value, x.value, ir_constant(b, from, other)),
              t % 3 == 0 ? x.bits[t] : other);
}

/* NOLINTNEXTLINE(misc-redundant-expression): the two sets overlap. */
const sample_family arithmetic_samples = {"arithmetic", build_arithmetic, NUMBERS | BITWISE};
const sample_family division_samples = {"division", build_division, INTEGERS};
const sample_family conversion_samples = {"conversions", build_conversions, ALL_TYPES};
