#include "routines/host/vectors.h"

#include "ir/semantics.h"
#include "routines/host/scan_loops.h"

enum {
    RUNS_AT_ONCE = 4, /* An addition takes about this many cycles. */
    ROWS_AT_ONCE = RUNS_AT_ONCE * RUN_ROWS,
    FEW_COLUMNS = 7,      /* Up to this many are scanned one by one, with the total in a register. */
    BYTES_AHEAD = 2 << 10 /* The chains of additions keep the processor from looking this far by itself. */
};

ALWAYS_INLINE void fetch_ahead(const void *run, size_t element_bytes) {
    UNROLLED for (size_t at = 0; at < ROWS_AT_ONCE * element_bytes; at += CACHE_LINE)
        __builtin_prefetch((const char *)((uintptr_t)run + at + BYTES_AHEAD));
}

/* The earlier element is `a`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define ROW(T, rows, row) ((T *)((rows).first + (row) * (rows).pitch))
#define DEFINE_SCAN_LOOPS(name, T, expression)                                                        \
    ALWAYS_INLINE T name(T a, T b) { return expression; }                                             \
    ALWAYS_INLINE void name##_dense_runs(T *to, const T *from, T *totals) {                           \
        fetch_ahead(from, sizeof(T));                                                                 \
        fetch_ahead(to, sizeof(T));                                                                   \
        T total[RUNS_AT_ONCE];                                                                        \
        UNROLLED for (int i = 0; i < RUN_ROWS; i++)                                                   \
            UNROLLED for (int run = 0, at = i; run < RUNS_AT_ONCE; run++, at += RUN_ROWS) to[at] =    \
                total[run] = i ? name(total[run], from[at]) : from[at];                               \
        UNROLLED for (int run = 0; run < RUNS_AT_ONCE; run++) totals[run] = total[run];               \
    }                                                                                                 \
    ALWAYS_INLINE void name##_by_columns(scanned_rows to, tile_rows from, T *totals) {                \
        for (int64_t i = 0; i < to.width; i++) {                                                      \
            T total = ROW(T, to, 0)[i] = ROW(const T, from, 0)[i];                                    \
            for (int64_t row = 1; row < to.rows; row++)                                               \
                ROW(T, to, row)[i] = total = name(total, ROW(const T, from, row)[i]);                 \
            totals[i] = total;                                                                        \
        }                                                                                             \
    }                                                                                                 \
    ALWAYS_INLINE void name##_by_rows(scanned_rows to, tile_rows from, T *totals) {                   \
        const T *above = memmove(to.first, from.first, (size_t)to.width * sizeof(T));                 \
        for (int64_t row = 1; row < to.rows; above = ROW(T, to, row++)) {                             \
            const T *in = ROW(const T, from, row);                                                    \
            T *out = ROW(T, to, row);                                                                 \
            INDEPENDENT_TURNS for (int64_t i = 0; i < to.width; i++) out[i] = name(above[i], in[i]);  \
        }                                                                                             \
        memcpy(totals, above, (size_t)to.width * sizeof(T));                                          \
    }                                                                                                 \
    static void name##_scan_runs(scanned_rows to, tile_rows from, int64_t run, void *totals) {        \
        T *total = totals;                                                                            \
        bool is_dense = run == RUN_ROWS && to.pitch == sizeof(T) && from.pitch == sizeof(T);          \
        int64_t row = 0;                                                                              \
        for (; is_dense && row + ROWS_AT_ONCE <= to.rows; row += ROWS_AT_ONCE, total += RUNS_AT_ONCE) \
            name##_dense_runs((T *)to.first + row, (const T *)from.first + row, total);               \
        for (; row < to.rows; row += run, total += to.width) {                                        \
            scanned_rows out = {ROW(char, to, row), to.pitch, smaller(run, to.rows - row), to.width}; \
            tile_rows in = {ROW(const char, from, row), from.pitch};                                  \
            if (to.width <= FEW_COLUMNS)                                                              \
                name##_by_columns(out, in, total);                                                    \
            else                                                                                      \
                name##_by_rows(out, in, total);                                                       \
        }                                                                                             \
    }                                                                                                 \
    ALWAYS_INLINE void name##_carry_to_run(scanned_rows into, const T *carried) {                     \
        if (into.pitch == sizeof(T) && into.rows == RUN_ROWS) {                                       \
            T *out = (T *)into.first, earlier = *carried;                                             \
            for (int i = 0; i < RUN_ROWS; i++) out[i] = name(earlier, out[i]);                        \
        } else if (into.width <= FEW_COLUMNS) {                                                       \
            for (int64_t i = 0; i < into.width; i++)                                                  \
                for (int64_t row = 0; row < into.rows; row++)                                         \
                    ROW(T, into, row)[i] = name(carried[i], ROW(T, into, row)[i]);                    \
        } else {                                                                                      \
            for (int64_t row = 0; row < into.rows; row++) {                                           \
                T *out = ROW(T, into, row);                                                           \
                INDEPENDENT_TURNS for (int64_t i = 0; i < into.width; i++) out[i] =                   \
                    name(carried[i], out[i]);                                                         \
            }                                                                                         \
        }                                                                                             \
    }                                                                                                 \
    static void name##_carry_in(scanned_rows into, const void *earlier) {                             \
        const T *carried = earlier;                                                                   \
        for (int64_t row = 0; row < into.rows; row += RUN_ROWS, carried += into.width)                \
            name##_carry_to_run((scanned_rows){ROW(char, into, row), into.pitch,                      \
                                               smaller(RUN_ROWS, into.rows - row), into.width},       \
                                carried);                                                             \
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
