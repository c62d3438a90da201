/* A batch of matrix products. A group of 16 by 16 threads owns a tile of a result, and each thread a block of
 * it in registers. The inner dimension goes by in panels of STEP, through two buffers in shared memory: while
 * one is multiplied, the next is on its way from global memory. */
#include "builtins.h"

#ifndef ELEMENT
#define ELEMENT float /* What is summed. */
#define OPERAND float
#define RESULT float
#define BLOCK_ROWS 8 /* Of a thread: 1, 2, 4 or 8. */
#define BLOCK_COLUMNS 8
#define STEP 16
#define RUN 4              /* The elements that a thread moves at once. */
#define LEFT_ALONG_INNER 1 /* Whether an operand's runs lie along the inner dimension. */
#define RIGHT_ALONG_INNER 0
#define ALIGNED_ROWS 1 /* Whether the number of columns is a multiple of RUN. */
#endif

typedef ELEMENT element;
typedef OPERAND operand;
typedef RESULT result;

enum {
    SIDE = 16,
    THREADS = SIDE * SIDE,
    TILE_ROWS = SIDE * BLOCK_ROWS,
    TILE_COLUMNS = SIDE * BLOCK_COLUMNS,
    MOST_ROUNDS = (8 * SIDE * STEP / RUN + THREADS - 1) / THREADS
};

typedef struct {
    operand at[RUN];
} operand_run;

operand_run load_left(long matrix, long line, long run);
operand_run load_right(long matrix, long line, long run);
element multiply_add(element x, element y, element sum);

/* One operand's part in a tile. All but `first` are constants. */
typedef struct {
    bool is_left, is_along_inner;
    int block; /* How many of its rows or columns a thread multiplies. */
    long first;
} panel;

static unsigned own_thread(void) { return (unsigned)kiln_local_id(0); }

static int runs_in(panel of) { return SIDE * of.block * STEP / RUN; }
static unsigned runs_in_line(panel of) { return (of.is_along_inner ? STEP : SIDE * of.block) / RUN; }
/* In shared memory a panel has a row for each step, padded so that transposing stores spread over the banks.
 */
static int pitch_of(panel of) { return SIDE * of.block + RUN; }

static bool moves_run(panel of, int round) {
    return (round + 1) * THREADS <= runs_in(of) || round * THREADS + (int)own_thread() < runs_in(of);
}

static void fetch_panel(operand_run *fetched, panel of, long matrix, long inner) {
    KILN_UNROLL for (int round = 0; round * THREADS < runs_in(of); round++) {
        unsigned number = round * THREADS + own_thread();
        long line = (of.is_along_inner ? of.first : inner) + number / runs_in_line(of);
        long run =
            (long)((unsigned long)(of.is_along_inner ? inner : of.first) / RUN) + number % runs_in_line(of);
        fetched[round] = of.is_left ? load_left(matrix, line, run) : load_right(matrix, line, run);
    }
}

/* Steps from `steps` on are past the inner dimension, and become zeros. */
static void stage_panel(element *staged, const operand_run *fetched, panel of, unsigned steps) {
    KILN_UNROLL for (int round = 0; round * THREADS < runs_in(of); round++) {
        unsigned number = round * THREADS + own_thread();
        unsigned line = number / runs_in_line(of), along = number % runs_in_line(of) * RUN;
        element run[RUN];
        KILN_UNROLL for (unsigned i = 0; i < RUN; i++) run[i] =
            (of.is_along_inner ? along + i : line) < steps ? (element)fetched[round].at[i] : 0;
        if (!moves_run(of, round)) continue;
        if (of.is_along_inner) {
            KILN_UNROLL for (unsigned i = 0; i < RUN; i++) staged[(along + i) * pitch_of(of) + line] = run[i];
        } else {
            kiln_store_wide(&staged[line * pitch_of(of) + along], run, RUN);
        }
    }
}

/* A block is made of runs that lie SIDE runs apart, so that neighbouring threads read neighbouring runs. */
static unsigned place_in_tile(int block, unsigned position, int i) {
    int run = block < RUN ? block : RUN;
    return (i / run * SIDE + position) * run + i % run;
}

static void read_block(element *values, const element *staged, int block, unsigned position) {
    KILN_UNROLL for (int i = 0; i < block; i += block < RUN ? 1 : RUN) {
        if (block < RUN)
            values[i] = staged[place_in_tile(block, position, i)];
        else
            kiln_load_wide(values + i, &staged[place_in_tile(block, position, i)], RUN);
    }
}

/* 32 threads cover 4 by 8 blocks, which makes the fewest different reads of shared memory. */
static unsigned own_row(void) { return own_thread() / 8 % 4 + own_thread() / 64 * 4; }
static unsigned own_column(void) { return own_thread() % 8 + own_thread() / 32 % 2 * 8; }

static void multiply_panels(element *sums, const element *left, const element *right) {
    KILN_UNROLL for (int step = 0; step < STEP; step++) {
        element x[8], y[8];
        read_block(x, left + step * (TILE_ROWS + RUN), BLOCK_ROWS, own_row());
        read_block(y, right + step * (TILE_COLUMNS + RUN), BLOCK_COLUMNS, own_column());
        KILN_UNROLL for (int i = 0; i < BLOCK_ROWS; i++) {
            KILN_UNROLL for (int j = 0; j < BLOCK_COLUMNS; j++) sums[i * BLOCK_COLUMNS + j] =
                multiply_add(x[i], y[j], sums[i * BLOCK_COLUMNS + j]);
        }
    }
}

/* `target` is the tile's corner, and `rows` and `columns` are what is left of the matrix from there. */
static void store_block(const element *sums, result *target, long pitch, long rows, long columns) {
    enum { WIDE = ALIGNED_ROWS && BLOCK_COLUMNS >= RUN ? RUN : 1 };
    KILN_UNROLL for (int i = 0; i < BLOCK_ROWS; i++) {
        long row = place_in_tile(BLOCK_ROWS, own_row(), i);
        KILN_UNROLL for (int j = 0; j < BLOCK_COLUMNS; j += WIDE) {
            long column = place_in_tile(BLOCK_COLUMNS, own_column(), j);
            result run[WIDE];
            KILN_UNROLL for (int k = 0; k < WIDE; k++) run[k] = (result)sums[i * BLOCK_COLUMNS + j + k];
            if (row < rows && column < columns) kiln_store_wide(&target[row * pitch + column], run, WIDE);
        }
    }
}

/* The inner dimension is cut into `parts` of `part_length`, a multiple of STEP, each with its own result. */
void matmul(long rows, long columns, long inner, long parts, long part_length, result *results) {
    KILN_SHARED element left_staged[2][STEP * (TILE_ROWS + RUN)];
    KILN_SHARED element right_staged[2][STEP * (TILE_COLUMNS + RUN)];
    unsigned group = (unsigned)kiln_group_id(0);
    unsigned across = (unsigned)((columns + TILE_COLUMNS - 1) / TILE_COLUMNS);
    unsigned down = (unsigned)((rows + TILE_ROWS - 1) / TILE_ROWS), product = group / across / down;
    panel left = {true, LEFT_ALONG_INNER, BLOCK_ROWS, (long)(group / across % down) * TILE_ROWS};
    panel right = {false, RIGHT_ALONG_INNER, BLOCK_COLUMNS, (long)(group % across) * TILE_COLUMNS};
    long matrix = product / (unsigned)parts, start = product % (unsigned)parts * part_length;
    long end = start + part_length < inner ? start + part_length : inner;

    element sums[BLOCK_ROWS * BLOCK_COLUMNS] = {0};
    operand_run left_fetched[MOST_ROUNDS], right_fetched[MOST_ROUNDS];
    fetch_panel(left_fetched, left, matrix, start);
    fetch_panel(right_fetched, right, matrix, start);
    for (int buffer = 0; start < end; start += STEP, buffer ^= 1) {
        unsigned steps = end - start < STEP ? (unsigned)(end - start) : STEP;
        stage_panel(left_staged[buffer], left_fetched, left, steps);
        stage_panel(right_staged[buffer], right_fetched, right, steps);
        fetch_panel(left_fetched, left, matrix, start + STEP);
        fetch_panel(right_fetched, right, matrix, start + STEP);
        kiln_barrier();
        multiply_panels(sums, left_staged[buffer], right_staged[buffer]);
    }
    store_block(sums, results + (product * rows + left.first) * columns + right.first, columns,
                rows - left.first, columns - right.first);
}
