#include "routines/host/vectors.h"

#include "ir/semantics.h"
#include "routines/host/scan_loops.h"

/* The earlier element is `a`. A single column has loops of its own, which keep the total in a register. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define DEFINE_SCAN_LOOPS(name, T, expression)                                                               \
    ALWAYS_INLINE T name(T a, T b) { return expression; }                                                    \
    ALWAYS_INLINE T name##_column(char *to, int64_t to_pitch, tile_rows from, int64_t rows) {                \
        T total = *(T *)to = *(const T *)from.first;                                                         \
        for (int64_t i = 1; i < rows; i++)                                                                   \
            *(T *)(to + i * to_pitch) = total = name(total, *(const T *)(from.first + i * from.pitch));      \
        return total;                                                                                        \
    }                                                                                                        \
    ALWAYS_INLINE T name##_dense_run(T *to, const T *from) {                                                 \
        T total = to[0] = from[0];                                                                           \
        UNROLLED for (int i = 1; i < RUN_ROWS; i++) to[i] = total = name(total, from[i]);                    \
        return total;                                                                                        \
    }                                                                                                        \
    ALWAYS_INLINE void name##_columns(scanned_rows to, tile_rows from, T *total) {                           \
        const T *above = memmove(to.first, from.first, (size_t)to.width * sizeof(T));                        \
        for (int64_t row = 1; row < to.rows; row++) {                                                        \
            const T *in = (const T *)(from.first + row * from.pitch);                                        \
            T *out = (T *)(to.first + row * to.pitch);                                                       \
            INDEPENDENT_TURNS for (int64_t i = 0; i < to.width; i++) out[i] = name(above[i], in[i]);         \
            above = out;                                                                                     \
        }                                                                                                    \
        memcpy(total, above, (size_t)to.width * sizeof(T));                                                  \
    }                                                                                                        \
    static void name##_scan_runs(scanned_rows to, tile_rows from, int64_t run, void *totals) {               \
        T *total = totals;                                                                                   \
        bool is_dense = run == RUN_ROWS && to.pitch == sizeof(T) && from.pitch == sizeof(T);                 \
        int64_t row = 0;                                                                                     \
        for (; is_dense && row + RUN_ROWS <= to.rows; row += RUN_ROWS)                                       \
            *total++ = name##_dense_run((T *)to.first + row, (const T *)from.first + row);                   \
        for (; row < to.rows; row += run, total += to.width) {                                               \
            scanned_rows out = {to.first + row * to.pitch, to.pitch, smaller(run, to.rows - row), to.width}; \
            tile_rows in = {from.first + row * from.pitch, from.pitch};                                      \
            if (to.width == 1)                                                                               \
                *total = name##_column(out.first, out.pitch, in, out.rows);                                  \
            else                                                                                             \
                name##_columns(out, in, total);                                                              \
        }                                                                                                    \
    }                                                                                                        \
    static void name##_carry_in(scanned_rows into, const void *earlier) {                                    \
        int64_t row = 0;                                                                                     \
        for (; into.pitch == sizeof(T) && row + RUN_ROWS <= into.rows; row += RUN_ROWS) {                    \
            T *out = (T *)into.first + row, carried = ((const T *)earlier)[row / RUN_ROWS];                  \
            for (int i = 0; i < RUN_ROWS; i++) out[i] = name(carried, out[i]);                               \
        }                                                                                                    \
        for (; row < into.rows; row++) {                                                                     \
            const T *carried = (const T *)earlier + row / RUN_ROWS * into.width;                             \
            T *out = (T *)(into.first + row * into.pitch);                                                   \
            INDEPENDENT_TURNS for (int64_t i = 0; i < into.width; i++) out[i] = name(carried[i], out[i]);    \
        }                                                                                                    \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Signed sums and products wrap as unsigned ones do. */
#define INTEGER_SCANS(X, bits)                         \
    X(ADD, U##bits, uint##bits##_t, a + b)             \
    X(MULTIPLY, U##bits, uint##bits##_t, (a) * (b))    \
    X(MINIMUM, U##bits, uint##bits##_t, a < b ? a : b) \
    X(MAXIMUM, U##bits, uint##bits##_t, a > b ? a : b) \
    X(MINIMUM, I##bits, int##bits##_t, a < b ? a : b)  \
    X(MAXIMUM, I##bits, int##bits##_t, a > b ? a : b)
#define FLOAT_SCANS(X, type, T)                           \
    X(ADD, type, T, a + b)                                \
    X(MULTIPLY, type, T, (a) * (b))                       \
    X(MINIMUM, type, T, a != a || IS_BELOW(a, b) ? a : b) \
    X(MAXIMUM, type, T, a != a || IS_BELOW(b, a) ? a : b)
#define SCANS(X)         \
    INTEGER_SCANS(X, 32) \
    INTEGER_SCANS(X, 64) FLOAT_SCANS(X, F32, float) FLOAT_SCANS(X, F64, double) X(OR, U32, uint32_t, a | b)

#define AS_LOOPS(op, type, T, expression) DEFINE_SCAN_LOOPS(op##_##type, T, expression)
SCANS(AS_LOOPS)

const scan_loops *find_scan_loops(ir_op op, ir_type type) {
#define AS_ROW(op, type, ...) {IR_##op, IR_##type, {op##_##type##_scan_runs, op##_##type##_carry_in}},
    static const struct {
        ir_op op;
        ir_type type;
        scan_loops loops;
    } rows[] = {SCANS(AS_ROW)};
    if (ir_is_signed(type) && op != IR_MINIMUM && op != IR_MAXIMUM) type = type == IR_I32 ? IR_U32 : IR_U64;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].op == op && rows[i].type == type) return &rows[i].loops;
    return NULL;
}
