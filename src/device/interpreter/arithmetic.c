/* Lane loops for the rows of the op table, and for SELECT. */
#include "device/interpreter/define_loop.h"

#include "ir/semantics.h"

/* The same test, in a form that gcc vectorises for doubles too. */
#undef signbit
#define signbit(x) (MATH(copysign)(1, x) < 0)

/* A row is written once for every type, so some of its tests are constant for some of them. */
#pragma GCC diagnostic ignored "-Wtype-limits"

/* clang-format off */
#define ON_INTEGERS(X, op, count, result, integer_c, float_c)   \
    X(op, count, result, I32, int32_t, uint32_t, 32, integer_c)  \
    X(op, count, result, U32, uint32_t, uint32_t, 32, integer_c) \
    X(op, count, result, I64, int64_t, uint64_t, 64, integer_c)  \
    X(op, count, result, U64, uint64_t, uint64_t, 64, integer_c)
#define ON_FLOATS(X, op, count, result, integer_c, float_c) \
    X(op, count, result, F32, float, uint32_t, 32, float_c)  \
    X(op, count, result, F64, double, uint64_t, 64, float_c)
#define ON_NUMBERS(...) ON_INTEGERS(__VA_ARGS__) ON_FLOATS(__VA_ARGS__)
#define ON_BITWISE(X, op, count, result, integer_c, float_c) \
    ON_INTEGERS(X, op, count, result, integer_c, float_c)    \
    X(op, count, result, BOOL, uint8_t, uint8_t, 1, integer_c)
/* clang-format on */

#define RESULT_SAME(type) type
#define RESULT_BOOL(type) uint8_t
#define NAME_TYPES(type, unsigned_type, bits)        \
    typedef type T __attribute__((unused));          \
    typedef unsigned_type U __attribute__((unused)); \
    enum { BITS = (bits) }

#define AS_LOOP(op, count, result, tag, type, unsigned_type, bits, expression)                               \
    DEFINE_LOOP(op##_##tag, RESULT_##result(type), type, type, count, NAME_TYPES(type, unsigned_type, bits), \
                expression)
#define AS_LOOPS(op, count, result, types, integer_ptx, float_ptx, integer_c, float_c) \
    ON_##types(AS_LOOP, op, count, result, integer_c, float_c)
IR_ARITHMETIC_OPS(AS_LOOPS)

#define AS_ENTRY(op, count, result, tag, ...) [IR_##op][IR_##tag] = FLAVOURS_OF(op##_##tag),
#define AS_ENTRIES(op, count, result, types, ...) ON_##types(AS_ENTRY, op, count, result, 0, 0)
static const loop_flavours arithmetic_loops[][IR_TYPE_COUNT] = {IR_ARITHMETIC_OPS(AS_ENTRIES)};

#define DEFINE_SELECT(bits) \
    DEFINE_LOOP(select_##bits, uint##bits##_t, uint8_t, uint##bits##_t, 3, , a ? b : c)
DEFINE_SELECT(8)
DEFINE_SELECT(16)
DEFINE_SELECT(32)
DEFINE_SELECT(64)
static const loop_flavours select_loops[] = {FLAVOURS_OF(select_8), FLAVOURS_OF(select_16),
                                             FLAVOURS_OF(select_32), FLAVOURS_OF(select_64)};

lane_loop find_lane_loop(loop_flavour flavour, ir_op op, ir_type type) {
    if (op == IR_SELECT) return select_loops[__builtin_ctz(ir_type_size(type))][flavour];
    return (size_t)op < COUNT_OF(arithmetic_loops) ? arithmetic_loops[op][type][flavour] : NULL;
}

loop_flavour best_loop_flavour(void) {
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return LOOPS_AVX2;
#endif
    return LOOPS_PORTABLE;
}
