/* What the ops mean on the host, for the constant folder and the interpreter: the helpers that the C columns
 * of the op table use, and the rules of conversion. The macros need T, U and BITS in scope. */
#ifndef KILN_IR_SEMANTICS_H
#define KILN_IR_SEMANTICS_H

#include "base/floats.h"
#include "ir/op_info.h"

#include <math.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name. */
#define MATH(function) _Generic((T)0, float : function##f, default : function)
/* As <, but -0 is below +0. */
#define IS_BELOW(x, y) ((x) < (y) || ((x) == (y) && signbit(x) && !signbit(y)))
#define IS_MINUS_ONE(x) ((T)(-1) < 1 && (x) == (T)(-1))
#define MULTIPLY_HIGH(x, y)                                              \
    (BITS <= 32    ? (T)((uint64_t)(x) * (uint64_t)(y) >> 32)            \
     : (T)(-1) < 1 ? (T)ir_multiply_high_i64((int64_t)(x), (int64_t)(y)) \
                   : (T)ir_multiply_high_u64((uint64_t)(x), (uint64_t)(y)))

static inline uint64_t ir_multiply_high_u64(uint64_t x, uint64_t y) {
    return __extension__(uint64_t)((unsigned __int128)x * y >> 64);
}

static inline int64_t ir_multiply_high_i64(int64_t x, int64_t y) {
    return __extension__(int64_t)((__int128)x * y >> 64);
}

/* ---- Values as bits, zero-extended from their type's size ---- */

static inline int ir_type_bits(ir_type type) { return type == IR_BOOL ? 1 : 8 * ir_type_size(type); }
static inline uint64_t ir_type_mask(ir_type type) { return UINT64_MAX >> (64 - ir_type_bits(type)); }

/* An integer or truth value in 64 bits, with its sign if its type has one. */
static inline uint64_t ir_widen_integer(ir_type type, uint64_t bits) {
    uint64_t sign = (uint64_t)ir_is_signed(type) << (ir_type_bits(type) - 1);
    return (bits ^ sign) - sign;
}

static inline double ir_widen_float(ir_type type, uint64_t bits) {
    switch (type) {
    case IR_F16: return f16_to_f32((uint16_t)bits);
    case IR_BF16: return bf16_to_f32((uint16_t)bits);
    case IR_F32: return f32_from_bits((uint32_t)bits);
    default: return f64_from_bits(bits);
    }
}

/* ---- Conversions ---- */

static inline uint64_t ir_saturate(ir_type to, double value) {
    uint64_t highest = ir_type_mask(to) >> ir_is_signed(to);
    if (value != value) return 0;
    if (value >= (double)highest) return highest;
    if (!ir_is_signed(to)) return value > 0 ? (uint64_t)value : 0;
    return value <= -(double)(highest + 1) ? highest + 1 : (uint64_t)(int64_t)value & ir_type_mask(to);
}

static inline uint64_t ir_convert_from_float(ir_type to, double value) {
    switch (to) {
    case IR_BOOL: return value != 0;
    case IR_F16: return f64_to_f16(value);
    case IR_BF16: return f64_to_bf16(value);
    case IR_F32: return f32_bits((float)value);
    case IR_F64: return f64_bits(value);
    default: return ir_saturate(to, value);
    }
}

/* `wide` is from ir_widen_integer. */
static inline uint64_t ir_convert_from_integer(ir_type to, uint64_t wide, bool is_signed) {
    switch (to) {
    case IR_BOOL: return wide != 0;
    case IR_F16:
    case IR_BF16:
        return ir_convert_from_float(to, is_signed ? i64_to_f64_rounding_to_odd((int64_t)wide)
                                                   : u64_to_f64_rounding_to_odd(wide));
    case IR_F32: return f32_bits(is_signed ? (float)(int64_t)wide : (float)wide);
    case IR_F64: return f64_bits(is_signed ? (double)(int64_t)wide : (double)wide);
    default: return wide & ir_type_mask(to);
    }
}

/* With constant types this reduces to the one conversion. */
static inline uint64_t ir_convert_bits(ir_type to, ir_type from, uint64_t bits) {
    if (to == from) return bits;
    if (ir_is_float(from)) return ir_convert_from_float(to, ir_widen_float(from, bits));
    return ir_convert_from_integer(to, ir_widen_integer(from, bits), ir_is_signed(from));
}

#endif
