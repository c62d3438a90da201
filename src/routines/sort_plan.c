/* Rows that fit in a group are merge-sorted there by one kernel. Longer ones take a radix sort. */
#include "routines/sort_plan.h"

#include "base/floats.h"
#include "kiln/arrays.h"
#include "routines/definitions.h"
#include "routines/host/steps.h"

#include <math.h>

enum {
    SHARED_BYTES = 48 << 10,
    GROUP_STEP = 64, /* Sizes of groups are multiples of this, which bounds the number of kernels. */
    USUAL_THREADS = 256,
    FEW_MERGED_ITEMS = 3,
    MERGED_ITEMS = 7,
    RADIX = 256,
    /* A pass is fastest with the largest tile that leaves two groups their registers and shared memory. */
    RESIDENT_PASSES = 2,
    MOST_RANKED_ITEMS = 32,
    RANKED_BYTES = 144, /* For each thread. */
    COUNTED_ITEMS = 8,
    COUNTING_GROUPS_PER_PROCESSOR = 8,
    MOST_DEFINITIONS = 12
};
/* A group counts in 32 bits, and a 32-bit report has 30 for a place in the row, padding included. */
#define LONGEST_NARROW_ROW (((int64_t)1 << 30) - (1 << 16))

typedef struct {
    routine_planner *planning;
    int64_t rows, length;
    int bytes; /* Of an element. */
    bool gives_positions;
    int64_t flip;
    int definition_count;
    front_definition definitions[MOST_DEFINITIONS];
} sort_job;

static const routine_input elements = {"element_at", 0, 1};

static routine_argument number(int64_t value) { return (routine_argument){ARGUMENT_NUMBER, value}; }
static routine_argument reads(place where) { return (routine_argument){ARGUMENT_READS, where}; }
static routine_argument writes(place where) { return (routine_argument){ARGUMENT_WRITES, where}; }

static void add_number(sort_job *job, const char *name, int64_t value) {
    job->definitions[job->definition_count++] = define_number(job->planning, name, value);
}

static void add_unsigned_type(sort_job *job, const char *name, int64_t bytes) {
    job->definitions[job->definition_count++] = define_type(name, integer_dtype((size_t)bytes, false));
}

/* The job is a copy, so that a launch's own definitions do not outlast it. */
static void launch_tiles(sort_job job, int items, routine_kernel described) {
    add_number(&job, "THREADS", described.group_size);
    add_number(&job, "ITEMS", items);
    described.definitions = job.definitions;
    described.definition_count = job.definition_count;
    add_routine_launch(job.planning, &described);
}

#define ARGUMENTS(...)                              \
    .arguments = (routine_argument[]){__VA_ARGS__}, \
    .argument_count = (int)COUNT_OF(((routine_argument[]){__VA_ARGS__}))

/* ---- Short rows ---- */

static int64_t longest_short_row(const sort_job *job) {
    int64_t bytes_per_thread = MERGED_ITEMS * (larger(job->bytes, 4) + (int64_t)sizeof(uint16_t));
    int64_t threads = smaller(SHARED_BYTES / bytes_per_thread, job->planning->abilities->max_group_size);
    return threads / GROUP_STEP * GROUP_STEP * MERGED_ITEMS;
}

static void plan_short_rows(const sort_job *job) {
    int items = job->length <= FEW_MERGED_ITEMS ? FEW_MERGED_ITEMS : MERGED_ITEMS;
    int64_t threads_per_row = divide_up(job->length, items);
    int64_t rows_per_group = smaller(job->rows, larger(USUAL_THREADS / threads_per_row, 1));
    launch_tiles(*job, items,
                 (routine_kernel){
                     "sort_merge", "sort_short_rows",
                     ARGUMENTS(writes(routine_result(job->planning)), number(job->rows * job->length),
                               number(job->length), number(rows_per_group), number(job->flip)),
                     .input_count = 1, .inputs = &elements, .groups = divide_up(job->rows, rows_per_group),
                     .group_size = (int)round_up(rows_per_group * threads_per_row, GROUP_STEP)});
}

/* ---- Long rows ---- */

typedef struct {
    int count_bytes, items;
    int64_t tiles_per_row;
    /* One array of counts has the histograms, then a ticket for each pass, then the tiles' reports. */
    place words;
    int64_t first_ticket, first_report, word_count;
} radix_tiling;

static radix_tiling choose_tiling(const sort_job *job) {
    radix_tiling made = {.count_bytes = job->length <= LONGEST_NARROW_ROW ? 4 : 8};
    int64_t item_bytes = larger(job->bytes, 4) + (job->gives_positions ? made.count_bytes : 0);
    made.items = (int)smaller(RANKED_BYTES / item_bytes, MOST_RANKED_ITEMS);
    made.tiles_per_row = divide_up(job->length, (int64_t)USUAL_THREADS * made.items);
    made.first_ticket = job->rows * job->bytes * RADIX;
    made.first_report = made.first_ticket + RADIX;
    made.word_count = made.first_report + job->rows * made.tiles_per_row * RADIX;
    made.words = routine_temporary(job->planning, made.word_count * made.count_bytes);
    return made;
}

/* The stored node that has the elements in order, if there is one. */
static const node *stored_elements(const sort_job *job) {
    const node *bits = operand_of(job->planning->value, 0);
    if (bits->kind == NODE_APPLY && bits->as.op == IR_BIT_CAST) bits = operand_of(bits, 0);
    return bits->kind == NODE_STORED && is_dense(&bits->layout) ? bits : NULL;
}

static void plan_counting(sort_job job, const radix_tiling *tiling, bool copies, place copy) {
    launch_tiles(job, 1,
                 (routine_kernel){
                     "sort_count", "sort_clear", ARGUMENTS(writes(tiling->words), number(tiling->word_count)),
                     .groups = divide_up(tiling->word_count, USUAL_THREADS), .group_size = USUAL_THREADS});
    int64_t groups = (int64_t)job.planning->abilities->processor_count * COUNTING_GROUPS_PER_PROCESSOR;
    int64_t share = smaller(divide_up(job.rows * job.length, groups), LONGEST_NARROW_ROW);
    int64_t piece_length = round_up(share, (int64_t)USUAL_THREADS * COUNTED_ITEMS);
    int64_t pieces_per_row = divide_up(job.length, piece_length);
    add_number(&job, "COPIES", copies);
    launch_tiles(job, COUNTED_ITEMS,
                 (routine_kernel){"sort_count", "sort_count",
                                  ARGUMENTS(writes(tiling->words), writes(copy), number(job.length),
                                            number(pieces_per_row), number(piece_length), number(job.flip)),
                                  .input_count = 1, .inputs = &elements, .groups = job.rows * pieces_per_row,
                                  .group_size = USUAL_THREADS});
}

static place add_array(const sort_job *job, int element_bytes, bool is_used) {
    return routine_temporary(job->planning, is_used ? job->rows * job->length * element_bytes : 0);
}

/* Each pass writes the array that the one before it read. Those in use are chosen by how many passes remain,
 * so that the last writes the result. */
static void plan_long_rows(sort_job job) {
    radix_tiling tiling = choose_tiling(&job);
    add_unsigned_type(&job, "COUNT", tiling.count_bytes);
    const node *stored = stored_elements(&job);
    int passes = job.bytes;
    place result = routine_result(job.planning);
    place keys[] = {job.gives_positions ? add_array(&job, job.bytes, passes > 2 || (passes == 2 && !stored))
                                        : result,
                    add_array(&job, job.bytes, passes > 1 || !stored)};
    place positions[] = {add_array(&job, tiling.count_bytes, job.gives_positions && passes > 2),
                         add_array(&job, tiling.count_bytes, job.gives_positions && passes > 1)};
    place order = job.gives_positions ? result : add_array(&job, 0, false);
    plan_counting(job, &tiling, !stored, keys[passes % 2]);

    add_number(&job, "WIDTH", job.planning->abilities->target.subgroup_width);
    for (int pass = 0; pass < passes; pass++) {
        int from = (passes - pass) % 2, to = !from;
        launch_tiles(job, tiling.items,
                     (routine_kernel){"sort_pass", "sort_pass",
                                      ARGUMENTS(writes(keys[to]),
                                                reads(pass == 0 && stored ? stored->number : keys[from]),
                                                writes(tiling.words), number(tiling.first_ticket),
                                                number(tiling.first_report), number(job.length),
                                                number(tiling.tiles_per_row), number(job.flip), number(pass),
                                                writes(positions[to]), reads(positions[from]), writes(order)),
                                      .groups = job.rows * tiling.tiles_per_row, .group_size = USUAL_THREADS,
                                      .resident_groups = RESIDENT_PASSES});
    }
}

/* ---- Either ---- */

static int64_t infinity_bits(kiln_dtype dtype) {
    if (!is_kind(dtype, KIND_REAL)) return 0;
    return (int64_t)convert_scalar((scalar){{f64_bits(INFINITY)}}, KILN_F64, dtype).parts[0];
}

static int64_t flipped_bits(kiln_dtype dtype, bool descending) {
    uint64_t all = UINT64_MAX >> (64 - 8 * kiln_dtype_size(dtype));
    uint64_t sign = is_kind(dtype, KIND_SIGNED | KIND_REAL) ? all - all / 2 : 0;
    return (int64_t)(descending ? all ^ sign : sign);
}

static void plan_sort(routine_planner *planning) {
    const int64_t *settings = planning->value->as.routine.settings;
    kiln_dtype dtype = (kiln_dtype)settings[SORT_DTYPE];
    sort_job job = {.planning = planning,
                    .rows = planning->value->size / settings[SORT_ROW_LENGTH],
                    .length = settings[SORT_ROW_LENGTH],
                    .bytes = (int)kiln_dtype_size(dtype),
                    .gives_positions = settings[SORT_GIVES_POSITIONS],
                    .flip = flipped_bits(dtype, settings[SORT_DESCENDS])};
    add_unsigned_type(&job, "BITS", job.bytes);
    add_unsigned_type(&job, "KEY", larger(job.bytes, 4));
    add_number(&job, "INFINITY_BITS", infinity_bits(dtype));
    add_number(&job, "POSITIONS", job.gives_positions);
    if (runs_host_steps(planning->abilities))
        plan_host_sort(planning, job.length,
                       (key_format){job.bytes, (uint64_t)job.flip, (uint64_t)infinity_bits(dtype)},
                       job.gives_positions);
    else if (job.length <= longest_short_row(&job))
        plan_short_rows(&job);
    else
        plan_long_rows(job);
}

const routine sort_routine = {plan_sort};
