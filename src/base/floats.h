/* Floating-point numbers as bits, and the two 16-bit formats. Narrowing rounds once, to nearest even. */
#ifndef KILN_BASE_FLOATS_H
#define KILN_BASE_FLOATS_H

#include <stdint.h>
#include <string.h>

#define DEFINE_BIT_CAST(name, to_type, from_type) \
    static inline to_type name(from_type from) {  \
        to_type to;                               \
        memcpy(&to, &from, sizeof to);            \
        return to;                                \
    }
DEFINE_BIT_CAST(f32_bits, uint32_t, float)
DEFINE_BIT_CAST(f64_bits, uint64_t, double)
DEFINE_BIT_CAST(f32_from_bits, float, uint32_t)
DEFINE_BIT_CAST(f64_from_bits, double, uint64_t)
#undef DEFINE_BIT_CAST

float f16_to_f32(uint16_t bits);
static inline float bf16_to_f32(uint16_t bits) { return f32_from_bits((uint32_t)bits << 16); }

uint16_t f64_to_f16(double value);
uint16_t f64_to_bf16(double value);

/* The nearest double whose last bit is set if it is inexact. Narrowing that rounds as if done at once. */
double u64_to_f64_rounding_to_odd(uint64_t value);
double i64_to_f64_rounding_to_odd(int64_t value);

#endif
