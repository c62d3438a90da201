#include "base/floats.h"

float f16_to_f32(uint16_t bits) {
    uint32_t sign = (uint32_t)(bits & 0x8000) << 16, exponent = bits >> 10 & 31, fraction = bits & 0x3ffu;
    if (exponent == 0) return f32_from_bits(sign | f32_bits((float)fraction * 0x1p-24f));
    return f32_from_bits(sign | (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);
}

static uint16_t narrow_to_16_bits(double value, int fraction_bits) {
    int bias = (1 << (14 - fraction_bits)) - 1;
    uint64_t bits = f64_bits(value), fraction = bits & 0xfffffffffffffu;
    uint64_t sign = bits >> 48 & 0x8000, infinity = (uint64_t)(2 * bias + 1) << fraction_bits;
    int exponent = (int)(bits >> 52 & 0x7ff) - 1023;
    if (exponent == 1024 && fraction) return (uint16_t)(sign | infinity | 1u << (fraction_bits - 1));
    if (exponent > bias) return (uint16_t)(sign | infinity);

    int lost_to_subnormal = exponent < 1 - bias ? 1 - bias - exponent : 0;
    int shift = 52 - fraction_bits + lost_to_subnormal;
    if (shift > 54) return (uint16_t)sign;
    uint64_t significand = fraction | 1ull << 52;
    uint64_t rounded = (significand + (1ull << (shift - 1)) - 1 + (significand >> shift & 1)) >> shift;
    /* The leading bit of `rounded` adds the last 1 to the exponent, and a carry out of it adds another. */
    uint64_t exponent_field = (uint64_t)(exponent + lost_to_subnormal + bias - 1) << fraction_bits;
    return (uint16_t)(sign | (exponent_field + rounded));
}

uint16_t f64_to_f16(double value) { return narrow_to_16_bits(value, 10); }

uint16_t f64_to_bf16(double value) { return narrow_to_16_bits(value, 7); }

double u64_to_f64_rounding_to_odd(uint64_t value) {
    if (value >> 53 == 0) return (double)value;
    int shift = 11 - __builtin_clzll(value);
    uint64_t kept = value >> shift;
    return (double)((kept | (kept << shift != value)) << shift);
}

double i64_to_f64_rounding_to_odd(int64_t value) {
    return value < 0 ? -u64_to_f64_rounding_to_odd(-(uint64_t)value)
                     : u64_to_f64_rounding_to_odd((uint64_t)value);
}
