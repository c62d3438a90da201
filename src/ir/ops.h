/* The op table. The enum, verifier, printer, constant folder, interpreter and emitters come from its rows. */
#ifndef KILN_IR_OPS_H
#define KILN_IR_OPS_H

/* clang-format off */

/* Pure ops whose operands share one type. The result has that type too (SAME) or is a truth value (BOOL).
 * The C columns are expressions in the operands a, b and c, where T is their type, U the unsigned type of
 * that width and BITS the width; a column is 0 or NULL where the op does not take such types, and a PTX
 * column is also NULL where the op needs more than one instruction.
 *
 * Integers wrap. A shift count is read as unsigned, and BITS or more shifts everything out. Dividing an
 * integer by zero gives some value and never traps. Floating results are IEEE, rounded to nearest even,
 * with subnormals. In the four extremes -0 is below +0; MINIMUM and MAXIMUM give NaN if either operand
 * is, and the _NUMBER forms only if both are.
 *
 * name, operand count, result, types, integer PTX, float PTX, integer C, float C */
#define IR_ARITHMETIC_OPS(X) \
    X(ADD,            2, SAME, NUMBERS,  "add",    "add.rn",  (T)((U)a + (U)b), a + b) \
    X(SUBTRACT,       2, SAME, NUMBERS,  "sub",    "sub.rn",  (T)((U)a - (U)b), a - b) \
    X(MULTIPLY,       2, SAME, NUMBERS,  "mul.lo", "mul.rn",  (T)((U)a * (U)b), a * b) \
    X(MULTIPLY_HIGH,  2, SAME, INTEGERS, "mul.hi", NULL,      MULTIPLY_HIGH(a, b), 0) \
    X(DIVIDE,         2, SAME, NUMBERS,  "div",    "div.rn",  b == 0 ? 0 : IS_MINUS_ONE(b) ? (T)-(U)a : a / b, a / b) \
    X(REMAINDER,      2, SAME, INTEGERS, "rem",    NULL,      b == 0 || IS_MINUS_ONE(b) ? 0 : a % b, 0) \
    X(FMA,            3, SAME, FLOATS,   NULL,     "fma.rn",  0, MATH(fma)(a, b, c)) \
    X(NEGATE,         1, SAME, NUMBERS,  "neg",    "neg",     (T)-(U)a, -a) \
    X(ABSOLUTE,       1, SAME, NUMBERS,  "abs",    "abs",     a > 0 || (T)-1 > 0 ? a : (T)-(U)a, MATH(fabs)(a)) \
    X(MINIMUM,        2, SAME, NUMBERS,  "min",    NULL,      a < b ? a : b, a != a || IS_BELOW(a, b) ? a : b) \
    X(MAXIMUM,        2, SAME, NUMBERS,  "max",    NULL,      a > b ? a : b, a != a || IS_BELOW(b, a) ? a : b) \
    X(MINIMUM_NUMBER, 2, SAME, FLOATS,   NULL,     "min",     0, b != b || IS_BELOW(a, b) ? a : b) \
    X(MAXIMUM_NUMBER, 2, SAME, FLOATS,   NULL,     "max",     0, b != b || IS_BELOW(b, a) ? a : b) \
    X(SQUARE_ROOT,    1, SAME, FLOATS,   NULL,     "sqrt.rn", 0, MATH(sqrt)(a)) \
    X(FLOOR,          1, SAME, FLOATS,   NULL,     "cvt.rmi", 0, MATH(floor)(a)) \
    X(CEILING,        1, SAME, FLOATS,   NULL,     "cvt.rpi", 0, MATH(ceil)(a)) \
    X(TRUNCATE,       1, SAME, FLOATS,   NULL,     "cvt.rzi", 0, MATH(trunc)(a)) \
    X(ROUND_EVEN,     1, SAME, FLOATS,   NULL,     "cvt.rni", 0, MATH(rint)(a)) \
    X(COPY_SIGN,      2, SAME, FLOATS,   NULL,     NULL,      0, MATH(copysign)(a, b)) \
    X(AND,            2, SAME, BITWISE,  "and",    NULL,      a & b, 0) \
    X(OR,             2, SAME, BITWISE,  "or",     NULL,      a | b, 0) \
    X(XOR,            2, SAME, BITWISE,  "xor",    NULL,      a ^ b, 0) \
    X(NOT,            1, SAME, BITWISE,  "not",    NULL,      BITS == 1 ? (T)!a : (T)~a, 0) \
    X(SHIFT_LEFT,     2, SAME, INTEGERS, "shl",    NULL,      (U)b < BITS ? (T)((U)a << b) : 0, 0) \
    X(SHIFT_RIGHT,    2, SAME, INTEGERS, "shr",    NULL,      (U)b < BITS ? a >> b : a >> (BITS - 1) >> 1, 0) \
    X(COUNT_ONES,     1, SAME, INTEGERS, "popc",   NULL,      (T)__builtin_popcountll((U)a), 0) \
    X(LEADING_ZEROS,  1, SAME, INTEGERS, "clz",    NULL,      (T)(a ? __builtin_clzll((U)a) - 64 + BITS : BITS), 0) \
    X(EQUAL,          2, BOOL, NUMBERS,  "setp.eq", "setp.eq",  a == b, a == b) \
    X(NOT_EQUAL,      2, BOOL, NUMBERS,  "setp.ne", "setp.neu", a != b, a != b) \
    X(LESS,           2, BOOL, NUMBERS,  "setp.lt", "setp.lt",  a < b, a < b) \
    X(LESS_EQUAL,     2, BOOL, NUMBERS,  "setp.le", "setp.le",  a <= b, a <= b)

/* Pure functions of f32 or f64. Each stays one op, so that it can be differentiated, until linking
 * replaces it with the device library's `<function>_f32` or `<function>_f64`.
 *
 * name, operand count, function */
#define IR_MATH_OPS(X) \
    X(SIN, 1, sin)       X(COS, 1, cos)       X(TAN, 1, tan)       X(ASIN, 1, asin)     X(ACOS, 1, acos) \
    X(ATAN, 1, atan)     X(ATAN2, 2, atan2)   X(SINH, 1, sinh)     X(COSH, 1, cosh)     X(TANH, 1, tanh) \
    X(ASINH, 1, asinh)   X(ACOSH, 1, acosh)   X(ATANH, 1, atanh)   X(EXP, 1, exp)       X(EXP2, 1, exp2) \
    X(EXPM1, 1, expm1)   X(LOG, 1, log)       X(LOG2, 1, log2)     X(LOG10, 1, log10)   X(LOG1P, 1, log1p) \
    X(POW, 2, pow)       X(CBRT, 1, cbrt)     X(HYPOT, 2, hypot)   X(ERF, 1, erf)       X(ERFC, 1, erfc) \
    X(ERFINV, 1, erfinv) X(LGAMMA, 1, lgamma) X(TGAMMA, 1, tgamma) X(FMOD, 2, fmod) \
    X(NEXTAFTER, 2, nextafter)                X(LOGADDEXP, 2, logaddexp)

/* Every other op. ir/build.h describes each at the function that builds it.
 *
 * name, effect: PURE, READS memory, COLLECTIVE (threads do it together), WRITES, NESTS, or ENDS its region */
#define IR_OTHER_OPS(X) \
    X(SELECT, PURE)          X(CONVERT, PURE)           X(BIT_CAST, PURE) \
    X(LOCAL_ID, PURE)        X(GROUP_ID, PURE)          X(GROUP_SIZE, PURE)        X(GROUP_COUNT, PURE) \
    X(LANE_ID, PURE)         X(SUBGROUP_WIDTH, PURE) \
    X(LOAD, READS)           X(STORE, WRITES)           X(ATOMIC, WRITES)          X(FENCE, WRITES) \
    X(BARRIER, COLLECTIVE)   X(SHUFFLE, COLLECTIVE)     X(BALLOT, COLLECTIVE)      X(SUBGROUP_BARRIER, COLLECTIVE) \
    X(CHECK, WRITES)         X(CALL, NESTS)             X(IF, NESTS)               X(LOOP, NESTS) \
    X(YIELD, ENDS)           X(BREAK, ENDS)             X(CONTINUE, ENDS)          X(RETURN, ENDS)

/* clang-format on */

#define IR_AS_ENUM(name, ...) IR_##name,
typedef enum {
    IR_ARITHMETIC_OPS(IR_AS_ENUM) IR_MATH_OPS(IR_AS_ENUM) IR_OTHER_OPS(IR_AS_ENUM) IR_OP_COUNT
} ir_op;
#undef IR_AS_ENUM

#endif
