#include "routines/host/vectors.h"

/* A product may differ within rounding, so here alone a multiplication and an addition are fused. */
#ifdef __clang__
#pragma STDC FP_CONTRACT ON
#else
#pragma GCC optimize("fp-contract=fast")
#endif

#include "routines/host/product_loops.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define DEFINE_LOOP(T, bytes, across, attribute)                                                            \
    attribute static void add_##T##_##bytes(char *patch, int64_t pitch, const char *const left[PATCH_ROWS], \
                                            const char *right, int64_t depth) {                             \
        typedef T lanes __attribute__((vector_size(bytes), may_alias));                                     \
        lanes sums[PATCH_ROWS][across];                                                                     \
        UNROLLED for (int row = 0; row < PATCH_ROWS; row++) UNROLLED for (int i = 0; i < across; i++)       \
            sums[row][i] = (lanes){0};                                                                      \
        const lanes *factors = (const lanes *)right;                                                        \
        for (int64_t k = 0; k < depth; k++, factors += across)                                              \
            UNROLLED for (int row = 0; row < PATCH_ROWS; row++) {                                           \
                T scale = ((const T *)left[row])[k];                                                        \
                UNROLLED for (int i = 0; i < across; i++) sums[row][i] += scale * factors[i];               \
            }                                                                                               \
        UNROLLED for (int row = 0; row < PATCH_ROWS; row++)                                                 \
            UNROLLED for (int i = 0; i < across; i++)((lanes *)(patch + row * pitch))[i] += sums[row][i];   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Processors with the widest vectors also have twice the registers. */
#define DEFINE_LOOPS(T)                      \
    DEFINE_LOOP(T, 16, 2, )                  \
    DEFINE_LOOP(T, 32, 2, FOR_VECTORS_OF_32) \
    DEFINE_LOOP(T, 64, 4, FOR_VECTORS_OF_64) \
    static const product_loop T##_loops[] = {{32, add_##T##_16}, {64, add_##T##_32}, {256, add_##T##_64}};

DEFINE_LOOPS(float)
DEFINE_LOOPS(double)
DEFINE_LOOPS(uint32_t)
DEFINE_LOOPS(uint64_t)

product_loop find_product_loop(ir_type type, int64_t row_bytes) {
    const product_loop *loops = type == IR_F32            ? float_loops
                                : type == IR_F64          ? double_loops
                                : ir_type_size(type) == 4 ? uint32_t_loops
                                                          : uint64_t_loops;
    int widest = widest_vector_bytes() / 32;
    return loops[widest == 2 && 2 * row_bytes <= loops[2].patch_bytes ? 1 : widest];
}
