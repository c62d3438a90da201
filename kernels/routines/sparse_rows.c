/* A matrix in CSR form times a dense one. However uneven the rows are, no thread has much more to do than
 * another: the entries are cut into equal pieces, and the first kernel sums those that lie wholly within a
 * long row. The second sums the rows, from those totals and the entries at each end.
 *
 *   PART, PARTS     the type of an element, or of each of its 2 parts
 *   OFFSET, COLUMN  the types of the indices
 *   HAS_VALUES      0 if every value is 1
 *   RUN             how many columns of the result a thread computes
 *   IS_WIDE         0 if there are no more than that
 *   LANES           how many threads share a row of the usual length
 *   CREW            how many share a longer one, or a piece: 1 or the whole subgroup
 *   PIECE           the entries of a piece */
#include "builtins.h"

#ifndef PART
#define PART float
#define PARTS 2
#define OFFSET int32_t
#define COLUMN int32_t
#define HAS_VALUES 1
#define RUN 2
#define IS_WIDE 0
#define LANES 4
#define CREW 32
#define PIECE 1024
#endif

enum { SCALARS = RUN * PARTS, USUAL_TURNS = 16 };

typedef struct {
    PART parts[PARTS];
} element;
typedef struct {
    PART parts[SCALARS];
} element_run;

OFFSET offset_at(long row);
COLUMN column_at(long entry);
element_run dense_at(long row, long run);
element value_at(long entry);

static element_run nothing(void) {
    element_run total;
    KILN_UNROLL for (int i = 0; i < SCALARS; i++) total.parts[i] = 0;
    return total;
}

static element_run term_of(long entry, long run) {
    element_run term = dense_at(column_at(entry), run);
#if HAS_VALUES
    element value = value_at(entry);
    KILN_UNROLL for (int i = 0; i < SCALARS; i += PARTS) {
#if PARTS == 1
        term.parts[i] *= value.parts[0];
#else
        PART x = term.parts[i], y = term.parts[i + 1];
        term.parts[i] = value.parts[0] * x - value.parts[1] * y;
        term.parts[i + 1] = value.parts[0] * y + value.parts[1] * x;
#endif
    }
#endif
    return term;
}

static element_run add_entries(element_run total, long first, long end, int step, long run) {
    for (long entry = first; entry < end; entry += step) {
        element_run term = term_of(entry, run);
        KILN_UNROLL for (int i = 0; i < SCALARS; i++) total.parts[i] += term.parts[i];
    }
    return total;
}

static element_run add_across(element_run total, int lanes) {
#if CREW > 1
    KILN_UNROLL for (int bit = 1; bit < lanes; bit *= 2) KILN_UNROLL for (int i = 0; i < SCALARS; i++)
        total.parts[i] += kiln_shuffle_xor(total.parts[i], bit);
#endif
    return total;
}

static bool is_in_pieces(long first, long end) { return end - first >= 2L * PIECE; }

static long count_runs(long width) { return IS_WIDE ? (width + RUN - 1) / RUN : 1; }

static long row_of(long entry, long rows) {
    long row = 0;
    for (long left = rows; left > 1; left -= left >> 1)
        row += offset_at(row + (left >> 1)) <= entry ? left >> 1 : 0;
    return row;
}

void sum_pieces(PART *totals, long pieces, long rows, long width) {
    unsigned long thread = (unsigned long)kiln_global_id(0);
    long task = (long)(thread / CREW), lane = (long)(thread % CREW), runs = count_runs(width),
         start = task / runs * PIECE;
    if (task >= pieces * runs) return;
    long row = row_of(start, rows), end = offset_at(row + 1);
    if (!is_in_pieces(offset_at(row), end) || end < start + PIECE) return;
    element_run total =
        add_across(add_entries(nothing(), start + lane, start + PIECE, CREW, task % runs), CREW);
    if (lane != 0) return;
    KILN_UNROLL for (int i = 0; i < SCALARS; i++) totals[task * SCALARS + i] = total.parts[i];
}

static element_run sum_by_crew(const PART *totals, long first, long end, int lane, long run, long runs) {
    element_run total = nothing();
    if (kiln_rare(is_in_pieces(first, end))) {
        long first_piece = (first + PIECE - 1) / PIECE, end_piece = end / PIECE;
        for (long piece = first_piece + lane; piece < end_piece; piece += CREW)
            KILN_UNROLL for (int i = 0; i < SCALARS; i++) total.parts[i] +=
                totals[(piece * runs + run) * SCALARS + i];
        total = add_entries(total, first + lane, first_piece * PIECE, CREW, run);
        first = end_piece * PIECE;
    }
    return add_across(add_entries(total, first + lane, end, CREW, run), CREW);
}

/* Only the first of a row's threads gets its sum. */
static element_run sum_row(const PART *totals, long first, long end, int lane, long run, long runs) {
#if CREW == LANES
    return sum_by_crew(totals, first, end, lane, run, runs);
#else
    bool is_long = end - first > (long)USUAL_TURNS * LANES;
    element_run total =
        add_across(add_entries(nothing(), first + lane, is_long ? first : end, LANES, run), LANES);
    for (uint64_t waiting = kiln_ballot(is_long && lane == 0); waiting; waiting &= waiting - 1) {
        int leader = __builtin_ctzll(waiting);
        element_run shared = sum_by_crew(totals, kiln_shuffle(first, leader), kiln_shuffle(end, leader),
                                         kiln_lane_id(), run, runs);
        if (kiln_lane_id() == leader) total = shared;
    }
    return total;
#endif
}

void sum_rows(PART *result, const PART *totals, long rows, long width) {
    unsigned long thread = (unsigned long)kiln_global_id(0);
    long task = (long)(thread / LANES), runs = count_runs(width), row = task / runs, run = task % runs;
    int lane = (int)(thread % LANES);
    long first = row < rows ? offset_at(row) : 0, end = row < rows ? offset_at(row + 1) : 0;
    element_run total = sum_row(totals, first, end, lane, run, runs);
    if (row >= rows || lane != 0) return;
    KILN_UNROLL for (int i = 0; i < SCALARS; i++) if (RUN == 1 || run * RUN + i / PARTS < width)
        result[(row * width + run * RUN) * PARTS + i] = total.parts[i];
}
