#include "routines/host/vectors.h"

#include "base/floats.h"

static _Atomic int vector_bytes;

void limit_vector_bytes(int most) {
    int present = 16;
#ifdef __x86_64__
    __builtin_cpu_init();
    if (best_loop_flavour() == LOOPS_AVX2 && __builtin_cpu_supports("bmi2")) present = 32;
    if (present == 32 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        present = 64;
#endif
    vector_bytes = (int)smaller(present, most);
}

int widest_vector_bytes(void) {
    if (!vector_bytes) limit_vector_bytes(64);
    return vector_bytes;
}

#define STORE_EACH(type, expression)                        \
    for (int64_t i = 0; i < count; i++) {                   \
        uint32_t bits;                                      \
        memcpy(&bits, from + i * sizeof bits, sizeof bits); \
        ((type *)to)[i] = (type)(expression);               \
    }

void store_as(kiln_dtype dtype, char *restrict to, const char *restrict from, int64_t count) {
    size_t size = kiln_dtype_size(dtype);
    if (size >= sizeof(uint32_t))
        memcpy(to, from, (size_t)count * size);
    else if (dtype == KILN_BOOL)
        STORE_EACH(uint8_t, bits != 0)
    else if (dtype == KILN_F16)
        STORE_EACH(uint16_t, f64_to_f16(f32_from_bits(bits)))
    else if (dtype == KILN_BF16)
        STORE_EACH(uint16_t, f64_to_bf16(f32_from_bits(bits)))
    else if (size == 1)
        STORE_EACH(uint8_t, bits)
    else
        STORE_EACH(uint16_t, bits)
}
