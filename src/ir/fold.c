/* Computes ops on constants, by the C columns of the op table. */
#include "ir/semantics.h"

#define INTEGER_CASE(name, count, result, types, integer_ptx, float_ptx, integer_c, float_c) \
    case IR_##name:                                                                          \
        return (U)(integer_c);
#define FLOAT_CASE(name, count, result, types, integer_ptx, float_ptx, integer_c, float_c) \
    case IR_##name:                                                                        \
        return BITS_OF_##result(float_c);
#define BITS_OF_SAME(x) _Generic((T)0, float : f32_bits, default : f64_bits)(x)
#define BITS_OF_BOOL(x) (x)

#define DEFINE_INTEGER_FOLDER(function, type, unsigned_type, bits) \
    static uint64_t function(ir_op op, const uint64_t *operands) { \
        typedef type T;                                            \
        typedef unsigned_type U;                                   \
        enum { BITS = (bits) };                                    \
        T a = (T)operands[0], b = (T)operands[1];                  \
        switch (op) {                                              \
            IR_ARITHMETIC_OPS(INTEGER_CASE)                        \
        default: return 0;                                         \
        }                                                          \
    }
/* NOLINTBEGIN(bugprone-branch-clone): rows of the table may agree. */
DEFINE_INTEGER_FOLDER(fold_bool, uint32_t, uint32_t, 1)
DEFINE_INTEGER_FOLDER(fold_i32, int32_t, uint32_t, 32)
DEFINE_INTEGER_FOLDER(fold_u32, uint32_t, uint32_t, 32)
DEFINE_INTEGER_FOLDER(fold_i64, int64_t, uint64_t, 64)
DEFINE_INTEGER_FOLDER(fold_u64, uint64_t, uint64_t, 64)

#define DEFINE_FLOAT_FOLDER(function, type, from_bits)                                        \
    static uint64_t function(ir_op op, const uint64_t *operands) {                            \
        typedef type T;                                                                       \
        T a = from_bits(operands[0]), b = from_bits(operands[1]), c = from_bits(operands[2]); \
        switch (op) {                                                                         \
            IR_ARITHMETIC_OPS(FLOAT_CASE)                                                     \
        default: return 0;                                                                    \
        }                                                                                     \
    }
DEFINE_FLOAT_FOLDER(fold_f32, float, f32_from_bits)
DEFINE_FLOAT_FOLDER(fold_f64, double, f64_from_bits)
/* NOLINTEND(bugprone-branch-clone) */

uint64_t ir_fold(ir_op op, ir_type type, const uint64_t *operands) {
    uint64_t padded[3] = {0};
    for (int i = 0; i < ir_ops[op].operand_count; i++) padded[i] = operands[i];
    switch (type) {
    case IR_BOOL: return fold_bool(op, padded);
    case IR_I32: return fold_i32(op, padded);
    case IR_U32: return fold_u32(op, padded);
    case IR_I64: return fold_i64(op, padded);
    case IR_U64: return fold_u64(op, padded);
    case IR_F32: return fold_f32(op, padded);
    case IR_F64: return fold_f64(op, padded);
    default: return 0;
    }
}

uint64_t ir_fold_conversion(ir_type to, ir_type from, uint64_t bits) {
    return ir_convert_bits(to, from, bits);
}
