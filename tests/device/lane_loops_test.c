/* Every lane loop, in every flavour that this processor runs, gives the bits that the constant folder gives.
 */
#include "device/interpreter/lane_loops.h"
#include "ir/semantics.h"
#include "support/test.h"

#include <inttypes.h>

enum { LANES = 2 * PACK_LANES };

static const double reals[] = {0,
                               -0.0,
                               1,
                               -1,
                               0.5,
                               -0.5,
                               1.5,
                               2.5,
                               -2.5,
                               127.5,
                               -128.5,
                               255.9,
                               256,
                               32768,
                               65519,
                               65520,
                               0x1p31,
                               -0x1p31,
                               0x1p32,
                               0x1p63,
                               -0x1p63,
                               0x1p64,
                               1e-40,
                               5e-324,
                               6e-8,
                               1e38,
                               1e300,
                               0.1,
                               NAN,
                               -NAN,
                               INFINITY,
                               -INFINITY,
                               0x1.fffffep30,
                               0x1.0020000000001p0,
                               0x1.fffffffffffffp51,
                               -0.49999999999999994};
static const uint64_t integers[] = {0,
                                    1,
                                    2,
                                    7,
                                    31,
                                    32,
                                    33,
                                    63,
                                    64,
                                    127,
                                    128,
                                    255,
                                    0x7fff,
                                    0x8000,
                                    0x1000001,
                                    0x7fffffff,
                                    0x80000000,
                                    0xffffffff,
                                    0x8080000000000001,
                                    INT64_MAX,
                                    0x8000000000000000,
                                    (uint64_t)-7,
                                    UINT64_MAX};

static uint64_t sample(ir_type type, size_t which) {
    which %= LANES;
    uint64_t noise = (which + 1) * 0x9e3779b97f4a7c15u;
    if (ir_is_float(type) && which < COUNT_OF(reals)) return ir_convert_from_float(type, reals[which]);
    return (!ir_is_float(type) && which < COUNT_OF(integers) ? integers[which] : noise ^ noise >> 29) &
           ir_type_mask(type);
}

static bool agree(ir_type type, uint64_t x, uint64_t y) {
    return x == y || (ir_is_float(type) && isnan(ir_widen_float(type, x)) && isnan(ir_widen_float(type, y)));
}

static uint64_t storage[4][LANES];

static lane_array array_of(int number, ir_type type) {
    return (lane_array){(char *)storage[number], (size_t)ir_type_size(type) * PACK_LANES};
}

static lane_array samples(int number, ir_type type, size_t first) {
    size_t size = (size_t)ir_type_size(type);
    for (size_t lane = 0; lane < LANES; lane++)
        memcpy((char *)storage[number] + lane * size, &(uint64_t){sample(type, first + lane)}, size);
    return array_of(number, type);
}

static uint64_t result_in(size_t lane, ir_type type) {
    uint64_t bits = 0;
    memcpy(&bits, (char *)storage[0] + lane * (size_t)ir_type_size(type), (size_t)ir_type_size(type));
    return bits;
}

#define RESULT_SAME(type) (type)
#define RESULT_BOOL(type) IR_BOOL
static ir_type result_type(ir_op op, ir_type type) {
#define AS_RESULT(name, count, result, ...) [IR_##name] = RESULT_##result(type),
    return (ir_type[]){IR_ARITHMETIC_OPS(AS_RESULT)}[op];
}

static void compare_op(lane_loop loop, ir_op op, ir_type type) {
    ir_type result = result_type(op, type);
    for (size_t shift = 0; shift < LANES; shift++) {
        loop((lane_array[]){array_of(0, result), samples(1, type, 0), samples(2, type, shift),
                            samples(3, type, 3 * shift)},
             3);
        for (size_t lane = 0; lane < LANES; lane++) {
            uint64_t operands[] = {sample(type, lane), sample(type, shift + lane),
                                   sample(type, 3 * shift + lane)};
            EXPECT_THAT(agree(result, result_in(lane, result), ir_fold(op, type, operands)),
                        "op %d of %s %" PRIx64 " and %" PRIx64 " gives %" PRIx64, op, ir_type_name(type),
                        operands[0], operands[1], result_in(lane, result));
        }
    }
}

TEST(arithmetic_agrees_with_the_folder) {
    for (loop_flavour flavour = 0; flavour <= best_loop_flavour(); flavour++)
        for (ir_op op = 0; op < IR_SIN; op++) {
            int type_count = 0;
            for (ir_type type = 0; type < IR_TYPE_COUNT; type++) {
                lane_loop loop = find_lane_loop(flavour, op, type);
                if (loop) compare_op(loop, op, type), type_count++;
            }
            EXPECT(type_count >= 2);
        }
}

static void compare_conversion(loop_flavour flavour, ir_type to, ir_type from) {
    lane_array source = samples(1, from, 0);
    ir_type last = from;
    if (!find_conversion_loop(flavour, to, from)) {
        last = conversion_stopover(from);
        find_conversion_loop(flavour, last, from)((lane_array[]){array_of(2, last), source, source, source},
                                                  3);
        source = array_of(2, last);
    }
    find_conversion_loop(flavour, to, last)((lane_array[]){array_of(0, to), source, source, source}, 3);
    for (size_t lane = 0; lane < LANES; lane++)
        EXPECT_THAT(agree(to, result_in(lane, to), ir_fold_conversion(to, from, sample(from, lane))),
                    "%s %" PRIx64 " becomes %s %" PRIx64, ir_type_name(from), sample(from, lane),
                    ir_type_name(to), result_in(lane, to));
}

TEST(conversions_agree_with_the_folder) {
    for (loop_flavour flavour = 0; flavour <= best_loop_flavour(); flavour++)
        for (ir_type to = 0; to < IR_TYPE_COUNT; to++)
            for (ir_type from = 0; from < IR_TYPE_COUNT; from++) compare_conversion(flavour, to, from);
}

static void compare_narrowing(lane_loop loop, ir_type to, uint32_t upper_bits) {
    /* Each tie of either format, and its neighbours, for every pattern of the bits that are kept. */
    uint32_t floats[PACK_LANES];
    for (uint32_t lane = 0; lane < PACK_LANES; lane++)
        floats[lane] = upper_bits << 16 | lane / 2 << 12 | (lane % 2 ? (upper_bits & 2 ? 1 : 0xfff) : 0);
    lane_array source = {(char *)floats, 0};
    loop((lane_array[]){array_of(0, to), source, source, source}, 1);
    for (size_t lane = 0; lane < PACK_LANES; lane++)
        EXPECT_THAT(result_in(lane, to) == ir_fold_conversion(to, IR_F32, floats[lane]),
                    "%x becomes %s %" PRIx64, floats[lane], ir_type_name(to), result_in(lane, to));
}

TEST(narrowing_to_16_bits_rounds_every_tie_as_the_folder_does) {
    for (loop_flavour flavour = 0; flavour <= best_loop_flavour(); flavour++)
        for (ir_type to = IR_F16; to <= IR_BF16; to++)
            for (uint32_t upper_bits = 0; upper_bits <= UINT16_MAX; upper_bits++)
                compare_narrowing(find_conversion_loop(flavour, to, IR_F32), to, upper_bits);
}
