#include "native.h"

#define OPERANDS_1(a, b) a
#define OPERANDS_2(a, b) a, b

#define DEFINE_REAL(name, count, reach_f32, reach_f64)                       \
    float name##_f32(OPERANDS_##count(float, float));                        \
    double name##_f64(OPERANDS_##count(double, double));                     \
    static double call_##name(int bits, double a, double b) {                \
        (void)b;                                                             \
        return bits == 32 ? name##_f32(OPERANDS_##count((float)a, (float)b)) \
                          : name##_f64(OPERANDS_##count(a, b));              \
    }                                                                        \
    const real_function native_##name = {#name, count, reach_f32, reach_f64, call_##name};
REAL_FUNCTIONS(DEFINE_REAL)

static complex_f32 narrow(complex_f64 z) { return (complex_f32){(float)z.x, (float)z.y}; }
static complex_f64 widen(complex_f32 z) { return (complex_f64){z.x, z.y}; }

#define DEFINE_COMPLEX(name, count)                                                  \
    complex_f32 complex_##name##_f32(OPERANDS_##count(complex_f32, complex_f32));    \
    complex_f64 complex_##name##_f64(OPERANDS_##count(complex_f64, complex_f64));    \
    static complex_f64 call_complex_##name(int bits, complex_f64 a, complex_f64 b) { \
        (void)b;                                                                     \
        if (bits == 64) return complex_##name##_f64(OPERANDS_##count(a, b));         \
        return widen(complex_##name##_f32(OPERANDS_##count(narrow(a), narrow(b))));  \
    }                                                                                \
    const complex_function native_complex_##name = {#name, count, call_complex_##name};
COMPLEX_FUNCTIONS(DEFINE_COMPLEX)
