/* The builtins of kernel C, for a host compiler or a linter that checks the device library. Kiln's front end
 * knows them itself and skips this file. Those that involve other threads are only declared. */
#ifndef KILN_KERNELS_BUILTINS_H
#define KILN_KERNELS_BUILTINS_H

#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define KILN_OUT_OF_LINE __attribute__((noinline, unused))
#define KILN_UNROLL
#define KILN_SHARED static

/* A stand-in of the right size: few host compilers can convert to this format. */
typedef uint16_t kiln_bf16;

static inline bool kiln_rare(bool condition) { return condition; }

#define KILN_DEFINE_BIT_CAST(name, to_type, from_type) \
    static inline to_type name(from_type from) {       \
        to_type to;                                    \
        memcpy(&to, &from, sizeof to);                 \
        return to;                                     \
    }
KILN_DEFINE_BIT_CAST(kiln_f32_bits, uint32_t, float)
KILN_DEFINE_BIT_CAST(kiln_f64_bits, uint64_t, double)
KILN_DEFINE_BIT_CAST(kiln_f32_from_bits, float, uint32_t)
KILN_DEFINE_BIT_CAST(kiln_f64_from_bits, double, uint64_t)
#undef KILN_DEFINE_BIT_CAST

static inline uint32_t kiln_multiply_high_u32(uint32_t a, uint32_t b) {
    return (uint32_t)((uint64_t)a * b >> 32);
}
static inline uint64_t kiln_multiply_high_u64(uint64_t a, uint64_t b) {
    return (uint64_t)(__extension__(unsigned __int128) a * b >> 64);
}

#define kiln_load_wide(array, source, count) ((void)memcpy(array, source, (count) * sizeof *(array)))
#define kiln_store_wide(target, array, count) ((void)memcpy(target, array, (count) * sizeof *(array)))

double erfinv(double x), logaddexp(double x, double y);
float erfinvf(float x), logaddexpf(float x, float y);

long kiln_global_id(int axis), kiln_local_id(int axis), kiln_group_id(int axis);
long kiln_group_size(int axis), kiln_group_count(int axis);
int kiln_lane_id(void), kiln_subgroup_width(void);
void kiln_barrier(void), kiln_subgroup_barrier(void), kiln_fence(void);
uint64_t kiln_ballot(bool condition);

/* These have the types of the generic builtins, and use each operand, but compute nothing. */
#define kiln_shuffle(value, lane) ((void)(lane), (value))
#define kiln_shuffle_xor kiln_shuffle
#define kiln_shuffle_up kiln_shuffle
#define kiln_shuffle_down kiln_shuffle

void *kiln_touched(volatile void *element);
#define kiln_atomic_exchange(element, value) (*(__typeof__(element))kiln_touched(element) = (value))
#define kiln_atomic_add kiln_atomic_exchange
#define kiln_atomic_min kiln_atomic_exchange
#define kiln_atomic_max kiln_atomic_exchange
#define kiln_atomic_and kiln_atomic_exchange
#define kiln_atomic_or kiln_atomic_exchange
#define kiln_atomic_xor kiln_atomic_exchange
#define kiln_atomic_compare_exchange(element, expected, value) \
    ((void)(expected), kiln_atomic_exchange(element, value))

#endif
