/* Makes a lane loop, in every flavour, from an expression. Include it first: it sets compiler options. */
#ifndef KILN_DEVICE_INTERPRETER_DEFINE_LOOP_H
#define KILN_DEVICE_INTERPRETER_DEFINE_LOOP_H

/* gcc vectorises a choice between floats, or a rounding, only if nobody reads the exception flags. */
#ifndef __clang__
#pragma GCC optimize("tree-vectorize", "no-trapping-math", "no-math-errno", "fp-contract=off")
#endif

#include "device/interpreter/lane_loops.h"

#ifdef __x86_64__
#define WITH_AVX2 __attribute__((target("avx2,fma,popcnt")))
#else
#define WITH_AVX2
#endif

/* The operands are `a`, of type A, and `b` and `c`, of type B. `setting` declares what else it uses. */
/* NOLINTBEGIN(bugprone-macro-parentheses): R, A and B are types. */
#define DEFINE_LOOP(name, R, A, B, operand_count, setting, expression)                           \
    static inline __attribute__((always_inline)) void name##_pack(                               \
        R *restrict results, const A *restrict as, const B *restrict bs, const B *restrict cs) { \
        setting;                                                                                 \
        for (int lane = 0; lane < PACK_LANES; lane++) {                                          \
            A a = as[lane];                                                                      \
            B b = operand_count > 1 ? bs[lane] : 0, c = operand_count > 2 ? cs[lane] : 0;        \
            (void)b, (void)c;                                                                    \
            results[lane] = (R)(expression);                                                     \
        }                                                                                        \
    }                                                                                            \
    DEFINE_FLAVOUR(name, name##_portable, )                                                      \
    DEFINE_FLAVOUR(name, name##_avx2, WITH_AVX2)
/* NOLINTEND(bugprone-macro-parentheses) */

#define DEFINE_FLAVOUR(name, flavour_name, attribute)                                                 \
    attribute static void flavour_name(const lane_array arrays[4], uint32_t packs) {                  \
        lane_array results = arrays[0], as = arrays[1], bs = arrays[2], cs = arrays[3];               \
        FOR_EACH_BIT(pack, packs)                                                                     \
        name##_pack(pack_of(results, pack), pack_of(as, pack), pack_of(bs, pack), pack_of(cs, pack)); \
    }

typedef lane_loop loop_flavours[LOOP_FLAVOUR_COUNT];
#define FLAVOURS_OF(name) \
    { name##_portable, name##_avx2 }

#endif
