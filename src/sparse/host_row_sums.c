/* The product on the host. Threads take stretches of rows that have about equal work, however long each is.
 */
#include "routines/host/vectors.h"

#include "sparse/row_sums.h"

#include <string.h>

/* The arrays are the result and then the operands. */
enum { NUMBER_ROWS, NUMBER_WIDTH, NUMBER_DTYPE, NUMBER_HAS_LONG_OFFSETS, NUMBER_HAS_LONG_COLUMNS };
/* A row is summed a piece at a time, so that its error grows more slowly than its length. */
enum { PIECE = 256, WORK_OF_A_STRETCH = 2048, WIDEST_STRIP_BYTES = 64 };
#define NANOSECONDS_PER_TERM 1.0

typedef struct {
    void *result;
    const void *offsets, *columns, *dense, *values;
    int64_t rows, width;
    bool has_long_offsets, has_long_columns;
} host_matrix;

ALWAYS_INLINE int64_t index_at(const void *indices, bool is_long, int64_t place) {
    return is_long ? ((const int64_t *)indices)[place] : ((const int32_t *)indices)[place];
}

ALWAYS_INLINE int64_t offset_at(const host_matrix *of, int64_t row) {
    return index_at(of->offsets, of->has_long_offsets, row);
}

/* NAME_strip computes `count` neighbouring scalars of a row of the result, from `start` on. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `part` is a type. */
#define DEFINE_ROWS(name, part, parts)                                                                     \
    ALWAYS_INLINE void name##_strip(const host_matrix *of, int64_t row, int64_t start, int count,          \
                                    int64_t pitch) {                                                       \
        part total[WIDEST_STRIP_BYTES / sizeof(part)], piece[COUNT_OF(total)];                             \
        UNROLLED for (int i = 0; i < count; i++) total[i] = 0;                                             \
        for (int64_t entry = offset_at(of, row), end = offset_at(of, row + 1); entry < end;) {             \
            UNROLLED for (int i = 0; i < count; i++) piece[i] = 0;                                         \
            for (int64_t last = smaller(end, entry + PIECE); entry < last; entry++) {                      \
                const part *x = (const part *)of->dense +                                                  \
                                index_at(of->columns, of->has_long_columns, entry) * pitch + start;        \
                if (!of->values) {                                                                         \
                    UNROLLED for (int i = 0; i < count; i++) piece[i] += x[i];                             \
                    continue;                                                                              \
                }                                                                                          \
                const part *value = (const part *)of->values + entry * parts;                              \
                UNROLLED for (int i = 0; i < count; i++) piece[i] +=                                       \
                    parts == 1 ? value[0] * x[i]                                                           \
                               : value[0] * x[i] + (i % 2 ? value[1] : -value[1]) * x[i ^ 1];              \
            }                                                                                              \
            UNROLLED for (int i = 0; i < count; i++) total[i] += piece[i];                                 \
        }                                                                                                  \
        memcpy((part *)of->result + row * pitch + start, total, (size_t)count * sizeof(part));             \
    }                                                                                                      \
    DEFINE_VECTOR_FUNCTION(name, (host_matrix of, int64_t first, int64_t end), (of, first, end)) {         \
        const int widest = WIDEST_STRIP_BYTES / sizeof(part);                                              \
        int64_t pitch = of.width * parts;                                                                  \
        for (; of.width == 1 && first < end; first++) name##_strip(&of, first, 0, parts, parts);           \
        for (int64_t row = first, start = 0; row < end; row++, start = 0) {                                \
            for (; start + widest <= pitch; start += widest) name##_strip(&of, row, start, widest, pitch); \
            for (; start + 4 <= pitch; start += 4) name##_strip(&of, row, start, 4, pitch);                \
            for (; start < pitch; start += parts) name##_strip(&of, row, start, parts, pitch);             \
        }                                                                                                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
DEFINE_ROWS(rows_of_u32, uint32_t, 1)
DEFINE_ROWS(rows_of_u64, uint64_t, 1)
DEFINE_ROWS(rows_of_f32, float, 1)
DEFINE_ROWS(rows_of_f64, double, 1)
DEFINE_ROWS(rows_of_c64, float, 2)
DEFINE_ROWS(rows_of_c128, double, 2)

typedef struct {
    host_matrix matrix;
    void (*sum_rows)(host_matrix of, int64_t first, int64_t end);
} host_work;

/* A row and an entry each count as one piece of work. */
static int64_t first_row_of_stretch(const host_matrix *of, uint64_t stretch) {
    int64_t low = 0, high = of->rows;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (middle + offset_at(of, middle) < (int64_t)stretch * WORK_OF_A_STRETCH)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it has the type of shared_work's function. */
static void sum_stretches(void *context, uint64_t first, uint64_t end, char *scratch) {
    (void)scratch;
    const host_work *work = context;
    work->sum_rows(work->matrix, first_row_of_stretch(&work->matrix, first),
                   first_row_of_stretch(&work->matrix, end));
}

static kiln_status run_row_sums(const host_arguments *given) {
    static void (*const functions[])(host_matrix, int64_t, int64_t) = {
        [KILN_I32] = rows_of_u32, [KILN_U32] = rows_of_u32,  [KILN_I64] = rows_of_u64,
        [KILN_U64] = rows_of_u64, [KILN_F32] = rows_of_f32,  [KILN_F64] = rows_of_f64,
        [KILN_C64] = rows_of_c64, [KILN_C128] = rows_of_c128};
    char *const *operands = given->arrays + 1;
    const int64_t *numbers = given->numbers;
    host_work work = {{given->arrays[0], operands[ROW_SUM_OFFSETS], operands[ROW_SUM_COLUMNS],
                       operands[ROW_SUM_DENSE], operands[ROW_SUM_VALUES], numbers[NUMBER_ROWS],
                       numbers[NUMBER_WIDTH], numbers[NUMBER_HAS_LONG_OFFSETS],
                       numbers[NUMBER_HAS_LONG_COLUMNS]},
                      functions[numbers[NUMBER_DTYPE]]};
    int64_t total = work.matrix.rows + offset_at(&work.matrix, work.matrix.rows);
    return run_in_parallel(&(shared_work){sum_stretches, &work, 0}, divide_up(total, WORK_OF_A_STRETCH),
                           WORK_OF_A_STRETCH * NANOSECONDS_PER_TERM * (double)work.matrix.width);
}

void plan_host_row_sums(routine_planner *planning) {
    const node *result = planning->value;
    host_routine step = {"sparse_rows",
                         run_row_sums,
                         {[NUMBER_ROWS] = extent_of(result, 0),
                          [NUMBER_WIDTH] = extent_of(result, 1),
                          [NUMBER_DTYPE] = result->dtype,
                          [NUMBER_HAS_LONG_OFFSETS] = operand_of(result, ROW_SUM_OFFSETS)->dtype == KILN_I64,
                          [NUMBER_HAS_LONG_COLUMNS] = operand_of(result, ROW_SUM_COLUMNS)->dtype == KILN_I64},
                         .array_count = 1,
                         {{ARGUMENT_WRITES, routine_result(planning)}}};
    for (int i = 0; i < result->operand_count; i++) {
        const node *operand = operand_of(result, i);
        if (is_pending(operand)) store_before(planning->plan, operand, result->number);
        step.arrays[step.array_count++] = (routine_argument){ARGUMENT_READS, operand->number};
    }
    add_host_step(planning, &step);
}
