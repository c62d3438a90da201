/* Lane loops for CONVERT and BIT_CAST. */
#include "device/interpreter/define_loop.h"

#include "base/floats.h"

/* The bounds are powers of two, or are rounded up to one, so the comparisons are exact. */
#define SATURATE(R, lowest, highest) \
    (a != a ? 0 : a <= (lowest) ? (lowest) : a >= (double)(highest) ? (highest) : (R)a)

/* Arrays of 16-bit floats round after every op, so these two have no branch or call that stops vectorising.
 */
static inline uint32_t round_off_bits(uint32_t bits, int count) {
    return (bits + (1u << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

static inline uint32_t f32_to_bf16(float value) {
    uint32_t bits = f32_bits(value);
    return value != value ? (bits >> 16 & 0x8000) | 0x7fc0 : round_off_bits(bits, 16);
}

static inline uint32_t f32_to_f16(float value) {
    float size = __builtin_fabsf(value);
    /* The last place of 0.5f is the spacing of subnormals, so the addition does their rounding. */
    uint32_t subnormal = f32_bits(size + 0.5f) - f32_bits(0.5f);
    uint32_t normal = round_off_bits(f32_bits(size) - ((127 - 15) << 23), 13);
    uint32_t finite = size < 0x1p-14f ? subnormal : normal, beyond = size != size ? 0x7e00 : 0x7c00;
    return (f32_bits(value) >> 16 & 0x8000) | (size < 0x1p16f ? finite : beyond);
}

/* clang-format off */
#define INTEGERS(X, ...)                                                                                       \
    X(I8, int8_t, INT8_MIN, INT8_MAX, __VA_ARGS__)     X(U8, uint8_t, 0, UINT8_MAX, __VA_ARGS__)               \
    X(I16, int16_t, INT16_MIN, INT16_MAX, __VA_ARGS__) X(U16, uint16_t, 0, UINT16_MAX, __VA_ARGS__)            \
    X(I32, int32_t, INT32_MIN, INT32_MAX, __VA_ARGS__) X(U32, uint32_t, 0, UINT32_MAX, __VA_ARGS__)            \
    X(I64, int64_t, INT64_MIN, INT64_MAX, __VA_ARGS__) X(U64, uint64_t, 0, UINT64_MAX, __VA_ARGS__)

/* X(to, its C type, from, its C type, expression). Wrapping ignores the sign of the result. */
#define FROM_INTEGER(from, A, lowest, highest, X)                                           \
    X(BOOL, uint8_t, from, A, a != 0) X(F32, float, from, A, a) X(F64, double, from, A, a)  \
    X(U8, uint8_t, from, A, a) X(U16, uint16_t, from, A, a) X(U32, uint32_t, from, A, a) X(U64, uint64_t, from, A, a)
#define TO_INTEGER(to, R, lowest, highest, X, from, A) X(to, R, from, A, SATURATE(R, lowest, highest))
#define FROM_FLOAT(X, from, A)                                                              \
    X(BOOL, uint8_t, from, A, a != 0) X(F32, float, from, A, a) X(F64, double, from, A, a)  \
    INTEGERS(TO_INTEGER, X, from, A)
#define HALF(X, half, widen, narrow, narrow_f32)                                            \
    X(F32, float, half, uint16_t, widen(a))                                                 \
    X(half, uint16_t, F32, float, narrow_f32(a)) X(half, uint16_t, F64, double, narrow(a))  \
    X(half, uint16_t, I64, int64_t, narrow(i64_to_f64_rounding_to_odd(a)))                  \
    X(half, uint16_t, U64, uint64_t, narrow(u64_to_f64_rounding_to_odd(a)))
#define CONVERSIONS(X)                                                                      \
    INTEGERS(FROM_INTEGER, X) FROM_FLOAT(X, F32, float) FROM_FLOAT(X, F64, double)          \
    HALF(X, F16, f16_to_f32, f64_to_f16, f32_to_f16) HALF(X, BF16, bf16_to_f32, f64_to_bf16, f32_to_bf16)
/* clang-format on */

#define AS_LOOP(to, R, from, A, expression) DEFINE_LOOP(from##_to_##to, R, A, A, 1, , expression)
CONVERSIONS(AS_LOOP)

#define AS_ENTRY(to, R, from, A, expression) [IR_##to][IR_##from] = FLAVOURS_OF(from##_to_##to),
static const loop_flavours conversion_loops[IR_TYPE_COUNT][IR_TYPE_COUNT] = {CONVERSIONS(AS_ENTRY)};

static ir_type unsigned_of_size(int size) { return (ir_type)(IR_U8 + __builtin_ctz(size)); }

lane_loop find_copy_loop(loop_flavour flavour, int size) {
    return conversion_loops[unsigned_of_size(size)][unsigned_of_size(size)][flavour];
}

lane_loop find_conversion_loop(loop_flavour flavour, ir_type to, ir_type from) {
    if (from == IR_BOOL) from = IR_U8;
    if (ir_is_integer(to) && ir_is_integer(from)) to = unsigned_of_size(ir_type_size(to));
    return conversion_loops[to][from][flavour];
}
