/* Expected bits follow from IEEE 754 and two's complement, worked out by hand. */
#include "support.h"

#include <inttypes.h>

#define NAN32 0x7fc00000u
#define ONE32 0x3f800000u
#define MINUS_ZERO32 0x80000000u

TEST(arithmetic_on_constants_gives_the_known_bits) {
    static const struct {
        ir_op op;
        ir_type type;
        uint64_t operands[3], expected;
    } cases[] = {
        {IR_ADD, IR_I32, {0x7fffffff, 1}, 0x80000000},
        {IR_SUBTRACT, IR_I32, {0, 1}, 0xffffffff},
        {IR_DIVIDE, IR_I32, {0x80000000, 0xffffffff}, 0x80000000},
        {IR_DIVIDE, IR_I32, {(uint32_t)-7, 2}, (uint32_t)-3},
        {IR_DIVIDE, IR_U32, {5, 0xffffffff}, 0},
        {IR_REMAINDER, IR_I64, {(uint64_t)-7, 2}, (uint64_t)-1},
        {IR_REMAINDER, IR_I64, {1ull << 63, (uint64_t)-1}, 0},
        {IR_MULTIPLY_HIGH, IR_U32, {0xffffffff, 0xffffffff}, 0xfffffffe},
        {IR_MULTIPLY_HIGH, IR_I32, {0xffffffff, 2}, 0xffffffff},
        {IR_MULTIPLY_HIGH, IR_U64, {UINT64_MAX, 2}, 1},
        {IR_MULTIPLY_HIGH, IR_I64, {UINT64_MAX, 2}, UINT64_MAX},
        {IR_SHIFT_LEFT, IR_U32, {1, 32}, 0},
        {IR_SHIFT_RIGHT, IR_I32, {0x80000000, 0xffffffff}, 0xffffffff},
        {IR_SHIFT_RIGHT, IR_U64, {UINT64_MAX, 64}, 0},
        {IR_ABSOLUTE, IR_I32, {0x80000000}, 0x80000000},
        {IR_LEADING_ZEROS, IR_U32, {0}, 32},
        {IR_LEADING_ZEROS, IR_I64, {1}, 63},
        {IR_COUNT_ONES, IR_I32, {0xffffffff}, 32},
        {IR_LESS, IR_I32, {0xffffffff, 0}, 1},
        {IR_LESS, IR_U32, {0xffffffff, 0}, 0},
        {IR_NOT, IR_BOOL, {1}, 0},
        {IR_ADD, IR_F32, {0x4b800000, ONE32}, 0x4b800000},             /* 2^24 + 1 ties to even. */
        {IR_MULTIPLY, IR_F32, {3, 0x3f000000}, 2},                     /* So does half a subnormal. */
        {IR_FMA, IR_F32, {0x45800800, 0x45800800, 0xcb801000}, ONE32}, /* 4097^2 - 16785408 */
        {IR_DIVIDE, IR_F64, {0x3ff0000000000000, 0x4008000000000000}, 0x3fd5555555555555},
        {IR_SQUARE_ROOT, IR_F64, {0x4000000000000000}, 0x3ff6a09e667f3bcd},
        {IR_ROUND_EVEN, IR_F32, {0x40200000}, 0x40000000},
        {IR_CEILING, IR_F32, {0xbf000000}, MINUS_ZERO32},
        {IR_MINIMUM, IR_F32, {0, MINUS_ZERO32}, MINUS_ZERO32},
        {IR_MAXIMUM, IR_F32, {MINUS_ZERO32, 0}, 0},
        {IR_MAXIMUM, IR_F32, {ONE32, NAN32}, NAN32},
        {IR_MINIMUM_NUMBER, IR_F32, {NAN32, ONE32}, ONE32},
        {IR_NOT_EQUAL, IR_F32, {NAN32, NAN32}, 1},
        {IR_EQUAL, IR_F32, {0, MINUS_ZERO32}, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t bits = ir_fold(cases[i].op, cases[i].type, cases[i].operands);
        EXPECT_THAT(bits == cases[i].expected, "case %zu, %s, gives %" PRIx64, i, ir_ops[cases[i].op].name,
                    bits);
    }
}

TEST(conversions_round_once_wrap_or_saturate) {
    static const struct {
        ir_type to, from;
        uint64_t bits, expected;
    } cases[] = {
        {IR_I64, IR_I8, 0x80, (uint64_t)-128},
        {IR_U8, IR_I32, 0xffffffff, 0xff},
        {IR_BOOL, IR_U64, 1ull << 40, 1},
        {IR_BOOL, IR_F32, NAN32, 1},
        {IR_BOOL, IR_F16, 0x8000, 0},
        {IR_I32, IR_F32, NAN32, 0},
        {IR_I8, IR_F32, 0x43960000, 127},     /* 300 */
        {IR_I8, IR_F32, 0xc3960000, 0x80},    /* -300 */
        {IR_I16, IR_F32, 0xbfc00000, 0xffff}, /* -1.5 */
        {IR_U32, IR_F32, 0xbfc00000, 0},
        {IR_I64, IR_F64, 0x43e0000000000000, INT64_MAX}, /* 2^63 */
        {IR_U64, IR_F64, 0x43e0000000000000, 1ull << 63},
        {IR_F16, IR_I32, 65520, 0x7c00},
        {IR_F16, IR_I32, 65519, 0x7bff},
        /* Each is just above a tie, which rounding twice would meet and take down. */
        {IR_F16, IR_F64, 0x3ff0020000000001, 0x3c01},
        {IR_F32, IR_U64, (1ull << 63) + (1ull << 39) + 1, 0x5f000001},
        {IR_BF16, IR_I64, (1ull << 62) + (1ull << 54) + 1, 0x5e81},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t bits = ir_fold_conversion(cases[i].to, cases[i].from, cases[i].bits);
        EXPECT_THAT(bits == cases[i].expected, "case %zu gives %" PRIx64, i, bits);
    }
}

IR_TEST(integer_identities_build_less) {
    ir_builder b = ir_begin_function(test_memory, "f", false);
    ir_value *x = ir_add_parameter(b.function, IR_U32), *y = ir_add_parameter(b.function, IR_U32);
    ir_value *zero = ir_integer(&b, IR_U32, 0), *eight = ir_integer(&b, IR_U32, 8);
    EXPECT(ir_binary(&b, IR_ADD, zero, x) == x);
    EXPECT(ir_is_same(ir_binary(&b, IR_MULTIPLY, x, zero), zero));
    EXPECT(ir_binary(&b, IR_SUBTRACT, ir_binary(&b, IR_ADD, x, eight), eight) == x);
    EXPECT(ir_made_by(ir_binary(&b, IR_DIVIDE, x, eight), IR_SHIFT_RIGHT));
    EXPECT(ir_made_by(ir_binary(&b, IR_REMAINDER, x, eight), IR_AND));
    EXPECT(ir_made_by(ir_binary(&b, IR_DIVIDE, ir_convert(&b, IR_I32, x), ir_integer(&b, IR_I32, 8)),
                      IR_DIVIDE));
    EXPECT(ir_made_by(ir_unary(&b, IR_NOT, ir_binary(&b, IR_LESS, x, y)), IR_LESS_EQUAL));
}

IR_TEST(floating_identities_are_only_the_exact_ones) {
    ir_builder b = ir_begin_function(test_memory, "f", false);
    ir_value *x = ir_add_parameter(b.function, IR_F32), *zero = ir_real(&b, IR_F32, 0);
    EXPECT(ir_binary(&b, IR_MULTIPLY, x, ir_real(&b, IR_F32, 1)) == x);
    EXPECT(ir_made_by(ir_binary(&b, IR_DIVIDE, x, ir_real(&b, IR_F32, -4)), IR_MULTIPLY));
    EXPECT(ir_made_by(ir_binary(&b, IR_DIVIDE, x, ir_real(&b, IR_F32, 3)), IR_DIVIDE));
    EXPECT(ir_made_by(ir_binary(&b, IR_DIVIDE, x, ir_real(&b, IR_F32, 0x1p-140)), IR_DIVIDE));
    EXPECT(ir_made_by(ir_binary(&b, IR_ADD, x, zero), IR_ADD));
    EXPECT(ir_made_by(ir_binary(&b, IR_MULTIPLY, x, zero), IR_MULTIPLY));
    EXPECT(ir_made_by(ir_binary(&b, IR_SUBTRACT, x, x), IR_SUBTRACT));
    EXPECT(ir_made_by(ir_binary(&b, IR_EQUAL, x, x), IR_EQUAL));
    EXPECT(ir_made_by(ir_unary(&b, IR_NOT, ir_binary(&b, IR_LESS, x, zero)), IR_NOT));
}

static bool is_same_number(ir_type type, uint64_t x, uint64_t y) {
    uint64_t pair[] = {ir_fold_conversion(IR_F64, type, x), ir_fold_conversion(IR_F64, type, y)};
    return x == y || (ir_fold(IR_NOT_EQUAL, IR_F64, (uint64_t[]){pair[0], pair[0]}) &&
                      ir_fold(IR_NOT_EQUAL, IR_F64, (uint64_t[]){pair[1], pair[1]}));
}

IR_TEST(two_conversions_become_one_only_where_that_is_exact) {
    static const uint64_t patterns[] = {0,
                                        1,
                                        0x7f,
                                        0x80,
                                        0x101,
                                        0x7bff,
                                        0xc3963c01,
                                        0x4b800001,
                                        0x3ff0020000000001,
                                        0x8000008000000001,
                                        0xc1e0000000200801,
                                        UINT64_MAX};
    ir_builder b = ir_begin_function(test_memory, "f", false);
    int merged = 0;
    for (int types = 0; types < IR_TYPE_COUNT * IR_TYPE_COUNT * IR_TYPE_COUNT; types++) {
        ir_type from = types % IR_TYPE_COUNT, middle = types / IR_TYPE_COUNT % IR_TYPE_COUNT,
                to = types / IR_TYPE_COUNT / IR_TYPE_COUNT;
        ir_value *x = ir_add_parameter(b.function, from),
                 *result = ir_convert(&b, to, ir_convert(&b, middle, x));
        if (from == middle || middle == to || (result != x && result->definition->operands[0] != x)) continue;
        merged++;
        for (size_t i = 0; i < COUNT_OF(patterns); i++) {
            uint64_t bits = ir_constant(&b, from, patterns[i])->bits;
            uint64_t in_two = ir_fold_conversion(to, middle, ir_fold_conversion(middle, from, bits));
            EXPECT_THAT(is_same_number(to, in_two, ir_fold_conversion(to, from, bits)),
                        "%s to %s to %s of %" PRIx64, ir_type_name(from), ir_type_name(middle),
                        ir_type_name(to), bits);
        }
    }
    EXPECT(merged > 0);
}
