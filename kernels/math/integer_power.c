/* Powers of integers, which wrap. */
#include "builtins.h"

#define DEFINE_POWER(name, type)                 \
    static type name(type base, type exponent) { \
        type result = 1;                         \
        for (; exponent != 0; exponent >>= 1) {  \
            result *= exponent & 1 ? base : 1;   \
            base *= base;                        \
        }                                        \
        return result;                           \
    }
DEFINE_POWER(wrapping_power_u32, uint32_t)
DEFINE_POWER(wrapping_power_u64, uint64_t)

/* A negative exponent gives a fraction, which truncates to 0 unless the base is 1 or -1. */
static int32_t truncated_power(int64_t base, int64_t exponent) {
    return base == 1 || base == -1 ? (exponent & 1 ? (int32_t)base : 1) : 0;
}

uint32_t pow_u32(uint32_t base, uint32_t exponent) { return wrapping_power_u32(base, exponent); }
uint64_t pow_u64(uint64_t base, uint64_t exponent) { return wrapping_power_u64(base, exponent); }

int32_t pow_i32(int32_t base, int32_t exponent) {
    if (exponent < 0) return truncated_power(base, exponent);
    return (int32_t)wrapping_power_u32((uint32_t)base, (uint32_t)exponent);
}

int64_t pow_i64(int64_t base, int64_t exponent) {
    if (exponent < 0) return truncated_power(base, exponent);
    return (int64_t)wrapping_power_u64((uint64_t)base, (uint64_t)exponent);
}
