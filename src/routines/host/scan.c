/* Scans on the host. Runs of 16 rows are scanned in order, then their totals likewise, and so on. That keeps
 * the adders busy, is about as accurate as pairwise summation, and fixes the order by the shape alone. A scan
 * longer than a tile takes two passes: the first finds the tiles' totals, so that no thread waits for
 * another. */
#include "routines/host/elements.h"
#include "routines/host/scan_loops.h"
#include "routines/host/steps.h"

#include "base/heap.h"

enum { NUMBER_OP, NUMBER_TYPE, NUMBER_DTYPE, NUMBER_SCANS, NUMBER_LENGTH, NUMBER_COLUMNS, NUMBER_IS_FLAT };
enum { TILE_BYTES = 128 << 10, WIDEST_TILE = 1024 };
#define NANOSECONDS_PER_ELEMENT 0.7

typedef struct {
    const scan_loops *loops;
    const tile_source *source;
    bool is_flat;
    int64_t scans, length, columns; /* There are `scans * length` rows. */
    int64_t element_bytes, parts;   /* The loops see a complex number as two. */
    char *result;
    kiln_dtype narrow; /* The result's type, if it is narrower than the elements. */

    int64_t tile_length, tile_columns, strips;
    int64_t segments;       /* Tiles down each scan... */
    int64_t scans_per_tile; /* ...or, if that is 1, how many scans each holds. */
    char *totals;           /* For each scan, a row for each segment but its last. */
} scan_job;

static int64_t rows_in_tile(int64_t columns, int64_t element_bytes) {
    int64_t rows = RUN_ROWS;
    while (2 * rows * smaller(columns, WIDEST_TILE) * element_bytes <= TILE_BYTES) rows *= 2;
    return rows;
}

/* ---- Within a tile ---- */

static scanned_rows packed_rows(const scan_job *job, char *first, int64_t rows, int64_t width) {
    return (scanned_rows){first, width * job->element_bytes / job->parts, rows, width};
}

/* `earlier` is the total of all that comes before, or NULL. It joins at the top level, where it is rounded
 * into each result only a few times. */
static void scan_rows(const scan_job *job, scanned_rows to, tile_rows from, const char *earlier,
                      char *spare) {
    scanned_rows totals = packed_rows(job, NULL, (to.rows - 1) / RUN_ROWS, to.width);
    totals.first = spare + totals.pitch;
    job->loops->scan_runs(to, from, RUN_ROWS, totals.first);
    if (totals.rows)
        scan_rows(job, totals, (tile_rows){totals.first, totals.pitch}, earlier,
                  totals.first + totals.rows * totals.pitch);
    if (earlier) {
        job->loops->carry_in(to, memcpy(spare, earlier, (size_t)totals.pitch));
    } else if (totals.rows) {
        job->loops->carry_in(
            (scanned_rows){to.first + RUN_ROWS * to.pitch, to.pitch, to.rows - RUN_ROWS, to.width},
            totals.first);
    }
}

/* A thread's scratch space is two tiles, and then the source's. */
static int64_t tile_size(const scan_job *job) {
    return smaller(job->tile_length, job->scans * job->length) * job->tile_columns;
}
static size_t tile_bytes(const scan_job *job) { return in_cache_lines(tile_size(job) * job->element_bytes); }

static tile_rows read_rows(const scan_job *job, tile wanted, char *scratch) {
    scratch += 2 * tile_bytes(job);
    if (!job->is_flat) return read_tile(job->source, wanted, scratch);
    return (tile_rows){
        read_elements(job->source, wanted.row * job->columns, wanted.rows * job->columns, scratch),
        job->columns * job->element_bytes};
}

static tile strip_of(const scan_job *job, int64_t strip, int64_t row, int64_t rows) {
    int64_t column = strip * job->tile_columns;
    return (tile){0, row, column, rows, smaller(job->tile_columns, job->columns - column)};
}

static char *total_at(const scan_job *job, int64_t scan, int64_t segment, int64_t column) {
    return job->totals +
           ((scan * (job->segments - 1) + segment) * job->columns + column) * job->element_bytes;
}

static void total_tiles(void *context, uint64_t first, uint64_t end, char *scratch) {
    const scan_job *job = context;
    for (int64_t item = (int64_t)first; item < (int64_t)end; item++) {
        int64_t scan = item / job->strips / (job->segments - 1),
                segment = item / job->strips % (job->segments - 1);
        tile at = strip_of(job, item % job->strips, scan * job->length + segment * job->tile_length,
                           job->tile_length);
        tile_rows from = read_rows(job, at, scratch);
        scanned_rows to = packed_rows(job, scratch, at.rows, at.columns * job->parts);
        for (char *totals = scratch + tile_bytes(job); to.rows > 1; to.rows = divide_up(to.rows, RUN_ROWS)) {
            job->loops->scan_runs(to, from, RUN_ROWS, totals);
            from = (tile_rows){totals, to.pitch};
        }
        memcpy(total_at(job, scan, segment, at.column), from.first, (size_t)to.pitch);
    }
}

static void store_narrowed(const scan_job *job, scanned_rows from, tile at) {
    int64_t size = (int64_t)kiln_dtype_size(job->narrow), rows_at_once = job->strips == 1 ? at.rows : 1;
    for (int64_t row = 0; row < at.rows; row += rows_at_once)
        store_as(job->narrow, job->result + ((at.row + row) * job->columns + at.column) * size,
                 from.first + row * from.pitch, rows_at_once * at.columns);
}

static void scan_tile(const scan_job *job, tile at, const char *earlier, char *scratch) {
    tile_rows from = read_rows(job, at, scratch);
    scanned_rows to = packed_rows(job, scratch, at.rows, at.columns * job->parts);
    if (!job->narrow) {
        to.first = job->result + (at.row * job->columns + at.column) * job->element_bytes;
        to.pitch = job->columns * job->element_bytes;
    }
    char *spare = scratch + tile_bytes(job);
    if (job->length <= RUN_ROWS) job->loops->scan_runs(to, from, job->length, spare);
    for (int64_t row = 0; job->length > RUN_ROWS && row < at.rows; row += job->length)
        scan_rows(
            job, (scanned_rows){to.first + row * to.pitch, to.pitch, smaller(job->length, at.rows), to.width},
            (tile_rows){from.first + row * from.pitch, from.pitch}, earlier, spare);
    if (job->narrow) store_narrowed(job, to, at);
}

static void scan_tiles(void *context, uint64_t first, uint64_t end, char *scratch) {
    const scan_job *job = context;
    for (int64_t item = (int64_t)first; item < (int64_t)end; item++) {
        int64_t scan = item / job->strips / job->segments * job->scans_per_tile;
        int64_t segment = item / job->strips % job->segments,
                row = scan * job->length + segment * job->tile_length;
        int64_t last = smaller(scan + job->scans_per_tile, job->scans) * job->length;
        tile at = strip_of(job, item % job->strips, row, smaller(last - row, job->tile_length));
        scan_tile(job, at, segment ? total_at(job, scan, segment - 1, at.column) : NULL, scratch);
    }
}

/* ---- Across tiles ---- */

static kiln_status for_tiles(scan_job *job, void (*run)(void *, uint64_t, uint64_t, char *), int64_t down) {
    shared_work work = {run, job, 2 * tile_bytes(job) + tile_scratch_bytes(job->source, tile_size(job))};
    return run_in_parallel(&work, down * job->strips, (double)tile_size(job) * NANOSECONDS_PER_ELEMENT);
}

static kiln_status run_job(scan_job job);

static kiln_status find_totals(scan_job *job) {
    TRY(for_tiles(job, total_tiles, job->scans * (job->segments - 1)));
    tile_source totals = {job->element_bytes, job->totals, .row_pitch = job->columns * job->element_bytes};
    return run_job((scan_job){job->loops, &totals, false, job->scans, job->segments - 1, job->columns,
                              job->element_bytes, job->parts, .result = job->totals});
}

static kiln_status run_job(scan_job job) {
    job.tile_length = rows_in_tile(job.columns, job.element_bytes);
    job.tile_columns = smaller(job.columns, WIDEST_TILE);
    job.strips = divide_up(job.columns, job.tile_columns);
    job.segments = divide_up(job.length, job.tile_length);
    job.scans_per_tile = larger(job.tile_length / job.length, 1);
    kiln_status status = KILN_OK;
    if (job.segments > 1) {
        job.totals = allocate((size_t)(job.scans * (job.segments - 1) * job.columns * job.element_bytes));
        status = job.totals ? find_totals(&job) : KILN_ERROR_MEMORY;
    }
    if (status == KILN_OK)
        status = for_tiles(&job, scan_tiles, divide_up(job.scans, job.scans_per_tile) * job.segments);
    free(job.totals);
    return status;
}

static kiln_status run_scan(const host_arguments *given) {
    const int64_t *numbers = given->numbers;
    kiln_dtype dtype = (kiln_dtype)numbers[NUMBER_DTYPE];
    int64_t element_bytes = given->inputs[0].element_bytes;
    return run_job(
        (scan_job){find_scan_loops((ir_op)numbers[NUMBER_OP], (ir_type)numbers[NUMBER_TYPE]), given->inputs,
                   numbers[NUMBER_IS_FLAT], numbers[NUMBER_SCANS], numbers[NUMBER_LENGTH],
                   numbers[NUMBER_COLUMNS], element_bytes, part_count(dtype), given->arrays[0],
                   .narrow = (int64_t)kiln_dtype_size(dtype) < element_bytes ? dtype : KILN_DEFAULT_DTYPE});
}

void plan_host_scan(routine_planner *planning, ir_op op, int64_t length, int64_t columns) {
    const node *operand = operand_of(planning->value, 0);
    bool takes_two_passes = length > rows_in_tile(columns, (int64_t)kiln_dtype_size(operand->dtype));
    add_host_step(planning, &(host_routine){"scan",
                                            run_scan,
                                            {[NUMBER_OP] = op,
                                             [NUMBER_TYPE] = part_type(operand->dtype),
                                             [NUMBER_DTYPE] = planning->value->dtype,
                                             [NUMBER_SCANS] = operand->size / columns / length,
                                             [NUMBER_LENGTH] = length,
                                             [NUMBER_COLUMNS] = columns,
                                             [NUMBER_IS_FLAT] = rank_of(operand) == 1},
                                            1,
                                            {{ARGUMENT_WRITES, routine_result(planning)}},
                                            1,
                                            {{0, operand->dtype, 1 + takes_two_passes}}});
}
