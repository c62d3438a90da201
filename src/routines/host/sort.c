/* Sorts on the host. Many short rows take a network, and others go by radix. A row that fits in the cache is
 * one thread's. A longer one is first divided by its leading bits into buckets that do fit, so it passes
 * through memory only a few times. */
#include "routines/host/elements.h"
#include "routines/host/sort_loops.h"
#include "routines/host/sort_network.h"

#include "base/heap.h"

#include <stdatomic.h>

enum { NUMBER_ROWS, NUMBER_LENGTH, NUMBER_FLIP, NUMBER_INFINITY, NUMBER_GIVES_POSITIONS };
enum { ARRAY_RESULT, ARRAY_SPARE, ARRAY_RECORDS };
enum {
    TILE_LENGTH = 4096,
    LONGEST_SHORT_ROW = 1 << 16,
    BIN_BITS = 12,
    BIN_COUNT = 1 << BIN_BITS,
    BUCKET_BYTES = 64 << 10,
    WARM_SPARE_BYTES = 512 << 10, /* A thread's own, which stays in its cache from bucket to bucket. */
    USUAL_MOST_BUCKETS = 1024,
    SHORTEST_PIECE = 1 << 15,
    PIECES_PER_THREAD = 4,
    /* A bucket is divided again if it would keep one thread too long, and is between these. */
    LEAST_DIVIDED = 1 << 17,
    MOST_UNDIVIDED = 1 << 20,
    NANOSECONDS_TO_PASS = 2, /* For each element. */
    NANOSECONDS_TO_SORT = 8
};

typedef struct {
    const sort_loops *loops;
    const tile_source *source;
    key_format format;
    int64_t rows, length, result_bytes;
    char *result;
    bool gives_positions;
} sort_job;

/* ---- Short rows ---- */

static int64_t rows_at_once(const sort_job *job) {
    return larger(rows_in_network(job->length, job->loops->record_bytes), 1);
}

static int64_t rows_per_tile(const sort_job *job) {
    return smaller(round_up(larger(TILE_LENGTH / job->length, 1), rows_at_once(job)), job->rows);
}

/* A thread's scratch space has a tile's records, as many spare, and then the source's. */
static size_t tile_bytes(const sort_job *job) {
    return in_cache_lines(rows_per_tile(job) * job->length * job->loops->record_bytes);
}

static void sort_rows_of_records(const sort_job *job, char *records, char *spare, int64_t rows) {
    int64_t together = rows_at_once(job), pitch = job->length * job->loops->record_bytes, row = 0;
    for (; together > 1 && row + together <= rows; row += together)
        sort_by_network(records + row * pitch, spare, job->length, job->loops->record_bytes);
    for (; row < rows; row++) job->loops->sort(records + row * pitch, spare, job->length);
}

static void sort_tile(const sort_job *job, const char *elements, int64_t rows, char *results, char *scratch) {
    int64_t count = rows * job->length, made_at_once = job->gives_positions ? job->length : count;
    bool loses_bits = false;
    for (int64_t at = 0; at < count; at += made_at_once)
        job->loops->make(job->format, elements + at * job->format.bytes, 0, made_at_once,
                         scratch + at * job->loops->record_bytes, &loses_bits);
    sort_rows_of_records(job, scratch, scratch + tile_bytes(job), rows);
    job->loops->finish(job->format, scratch, count, results);
    for (int64_t pitch = job->length * job->format.bytes, at = 0; loses_bits && at < rows * pitch;
         at += pitch) {
        tie_places places = find_ties(job->format, results + at, job->length);
        restore_ties(job->format, elements + at, job->length, &places, results + at + pitch);
    }
}

static void sort_tiles(void *context, uint64_t first, uint64_t end, char *scratch) {
    const sort_job *job = context;
    int64_t most_rows = rows_per_tile(job);
    for (int64_t row = (int64_t)first * most_rows; row < (int64_t)end * most_rows; row += most_rows) {
        int64_t rows = smaller(most_rows, job->rows - row);
        sort_tile(
            job,
            read_elements(job->source, row * job->length, rows * job->length, scratch + 2 * tile_bytes(job)),
            rows, job->result + row * job->length * job->result_bytes, scratch);
    }
}

static kiln_status sort_short_rows(sort_job *job) {
    int64_t size = rows_per_tile(job) * job->length;
    shared_work work = {sort_tiles, job, 2 * tile_bytes(job) + tile_scratch_bytes(job->source, size)};
    return run_in_parallel(&work, divide_up(job->rows, rows_per_tile(job)),
                           (double)size * NANOSECONDS_TO_SORT);
}

/* ---- Long rows ---- */

/* What one thread has of a stretch that is being divided. */
typedef struct {
    key_range range;
    int64_t counts[BIN_COUNT]; /* Of each bin; and later, the next place in each bucket. */
} piece;

typedef struct {
    char *records, *spare, *result;
} stretch_places;

/* Some records of a row, on their way to the result. */
typedef struct {
    const sort_job *job;
    stretch_places at;
    int64_t count;
    int64_t first_element; /* If the records are yet to be made, where they come from; or -1. */
    atomic_bool loses_bits;

    int64_t piece_count, piece_length, bucket_count, most_undivided;
    binning bins;
    uint16_t bucket_of[BIN_COUNT];
    int64_t bucket_starts[BIN_COUNT + 1];
    piece pieces[];
} stretch;

typedef struct {
    int64_t first, count;
    char *records;
} part;

static part part_of(const stretch *whole, char *records, int64_t first, int64_t end) {
    first = smaller(first, whole->count);
    return (part){first, smaller(end, whole->count) - first,
                  records + first * whole->job->loops->record_bytes};
}

static part piece_at(const stretch *whole, uint64_t number) {
    int64_t first = (int64_t)number * whole->piece_length;
    return part_of(whole, whole->at.records, first, first + whole->piece_length);
}

static void survey_pieces(void *context, uint64_t first, uint64_t end, char *scratch) {
    stretch *whole = context;
    const sort_job *job = whole->job;
    bool loses_bits = false;
    for (uint64_t number = first; number < end; number++) {
        part own = piece_at(whole, number);
        key_range range = NO_KEYS;
        for (int64_t at = own.first, stop = at + own.count; at < stop; at += TILE_LENGTH) {
            part next = part_of(whole, whole->at.records, at, smaller(at + TILE_LENGTH, stop));
            if (whole->first_element >= 0)
                job->loops->make(job->format,
                                 read_elements(job->source, whole->first_element + at, next.count, scratch),
                                 at, next.count, next.records, &loses_bits);
            job->loops->widen_range(next.records, next.count, &range);
        }
        whole->pieces[number].range = range;
    }
    if (loses_bits) whole->loses_bits = true;
}

static void count_pieces(void *context, uint64_t first, uint64_t end, UNUSED char *scratch) {
    stretch *whole = context;
    for (uint64_t number = first; number < end; number++) {
        part own = piece_at(whole, number);
        int64_t *counts = memset(whole->pieces[number].counts, 0, sizeof whole->pieces[number].counts);
        whole->job->loops->count_bins(own.records, own.count, whole->bins, counts);
    }
}

static void scatter_pieces(void *context, uint64_t first, uint64_t end, UNUSED char *scratch) {
    stretch *whole = context;
    for (uint64_t number = first; number < end; number++) {
        part own = piece_at(whole, number);
        whole->job->loops->scatter(own.records, own.count, whole->bins, whole->bucket_of,
                                   whole->pieces[number].counts, whole->at.spare);
    }
}

static void finish_part(const stretch *whole, part sorted) {
    const sort_job *job = whole->job;
    job->loops->finish(job->format, sorted.records, sorted.count,
                       whole->at.result + sorted.first * job->result_bytes);
}

static void finish_pieces(void *context, uint64_t first, uint64_t end, UNUSED char *scratch) {
    for (uint64_t number = first; number < end; number++) finish_part(context, piece_at(context, number));
}

static part bucket_in(const stretch *whole, char *records, int64_t number) {
    return part_of(whole, records, whole->bucket_starts[number], whole->bucket_starts[number + 1]);
}

static void sort_buckets(void *context, uint64_t first, uint64_t end, char *scratch) {
    const stretch *whole = context;
    for (int64_t number = (int64_t)first; number < (int64_t)end; number++) {
        part bucket = bucket_in(whole, whole->at.spare, number);
        if (bucket.count > whole->most_undivided) continue;
        bool fits = bucket.count * whole->job->loops->record_bytes <= WARM_SPARE_BYTES;
        char *spare = fits ? scratch : bucket_in(whole, whole->at.records, number).records;
        whole->job->loops->sort(bucket.records, spare, bucket.count);
        finish_part(whole, bucket);
    }
}

/* Bins are joined into buckets of about one size, however the keys are spread. A larger one is a single bin.
 */
static void choose_buckets(stretch *whole) {
    int64_t wanted =
        larger(BUCKET_BYTES / whole->job->loops->record_bytes, whole->count / USUAL_MOST_BUCKETS);
    int64_t *starts = whole->bucket_starts, bucket = 0, place = starts[0] = 0;
    wanted = smaller(wanted, whole->most_undivided);
    for (int bin = 0; bin < BIN_COUNT; bin++) {
        int64_t count = 0;
        for (int64_t i = 0; i < whole->piece_count; i++) count += whole->pieces[i].counts[bin];
        if (count && place > starts[bucket] && place + count - starts[bucket] > wanted)
            starts[++bucket] = place;
        whole->bucket_of[bin] = (uint16_t)bucket;
        place += count;
    }
    starts[whole->bucket_count = bucket + 1] = place;
}

/* Within a bucket the pieces keep their order. No bucket's number is above that of its first bin. */
static void choose_places(stretch *whole) {
    for (int64_t bucket = 0, first = 0, end = 0; bucket < whole->bucket_count; bucket++, first = end) {
        while (end < BIN_COUNT && whole->bucket_of[end] == bucket) end++;
        int64_t place = whole->bucket_starts[bucket];
        for (piece *each = whole->pieces; each < whole->pieces + whole->piece_count; each++) {
            int64_t start = place;
            for (int64_t bin = first; bin < end; bin++) place += each->counts[bin];
            each->counts[bucket] = start;
        }
    }
}

static kiln_status for_pieces(stretch *whole, void (*run)(void *, uint64_t, uint64_t, char *),
                              size_t scratch_bytes) {
    return run_in_parallel(&(shared_work){run, whole, scratch_bytes}, whole->piece_count,
                           (double)whole->piece_length * NANOSECONDS_TO_PASS);
}

static kiln_status sort_stretch(const sort_job *job, stretch_places at, int64_t count, int64_t first_element);

static kiln_status divide_and_sort(stretch *whole) {
    const sort_job *job = whole->job;
    TRY(for_pieces(whole, survey_pieces, tile_scratch_bytes(job->source, TILE_LENGTH)));
    key_range all = NO_KEYS;
    for (const piece *each = whole->pieces; each < whole->pieces + whole->piece_count; each++) {
        if (each->range.least < all.least) all.least = each->range.least;
        if (each->range.greatest > all.greatest) all.greatest = each->range.greatest;
    }
    if (all.least == all.greatest) return for_pieces(whole, finish_pieces, 0);
    whole->bins = (binning){all.least, (int)larger(bit_length(all.greatest - all.least) - BIN_BITS, 0)};
    TRY(for_pieces(whole, count_pieces, 0));
    choose_buckets(whole);
    choose_places(whole);
    TRY(for_pieces(whole, scatter_pieces, 0));
    TRY(run_in_parallel(&(shared_work){sort_buckets, whole, WARM_SPARE_BYTES}, whole->bucket_count,
                        (double)whole->count * NANOSECONDS_TO_SORT / (double)whole->bucket_count));
    for (int64_t number = 0; number < whole->bucket_count; number++) {
        part bucket = bucket_in(whole, whole->at.spare, number);
        stretch_places swapped = {bucket.records, bucket_in(whole, whole->at.records, number).records,
                                  whole->at.result + bucket.first * job->result_bytes};
        if (bucket.count > whole->most_undivided) TRY(sort_stretch(job, swapped, bucket.count, -1));
    }
    return KILN_OK;
}

static kiln_status restore_long_row(const sort_job *job, char *result, int64_t first_element) {
    char *scratch = allocate_aligned(CACHE_LINE, CACHE_LINE + tile_scratch_bytes(job->source, TILE_LENGTH));
    if (!scratch) return KILN_ERROR_MEMORY;
    tie_places places = find_ties(job->format, result, job->length);
    for (int64_t at = 0; at < job->length; at += TILE_LENGTH) {
        int64_t count = smaller(TILE_LENGTH, job->length - at);
        restore_ties(job->format, read_elements(job->source, first_element + at, count, scratch), count,
                     &places, result + job->length * job->result_bytes);
    }
    free(scratch);
    return KILN_OK;
}

/* A stable sort has one answer, so the number of threads may shape the work. */
static kiln_status sort_stretch(const sort_job *job, stretch_places at, int64_t count,
                                int64_t first_element) {
    int64_t threads = thread_count(),
            pieces = larger(smaller(count / SHORTEST_PIECE, PIECES_PER_THREAD * threads), 1);
    stretch *whole = allocate(sizeof *whole + (size_t)pieces * sizeof(piece));
    if (!whole) return KILN_ERROR_MEMORY;
    *whole =
        (stretch){job,
                  at,
                  count,
                  first_element,
                  .piece_count = pieces,
                  .piece_length = divide_up(count, pieces),
                  .most_undivided = smaller(larger(count / (2 * threads), LEAST_DIVIDED), MOST_UNDIVIDED)};
    kiln_status status = divide_and_sort(whole);
    if (status == KILN_OK && whole->loses_bits) status = restore_long_row(job, at.result, first_element);
    free(whole);
    return status;
}

/* ---- Either ---- */

static kiln_status run_sort(const host_arguments *given) {
    const int64_t *numbers = given->numbers;
    key_format format = {given->inputs[0].element_bytes, (uint64_t)numbers[NUMBER_FLIP],
                         (uint64_t)numbers[NUMBER_INFINITY]};
    sort_job job = {find_sort_loops(format, numbers[NUMBER_LENGTH], numbers[NUMBER_GIVES_POSITIONS]),
                    given->inputs,
                    format,
                    numbers[NUMBER_ROWS],
                    numbers[NUMBER_LENGTH],
                    numbers[NUMBER_GIVES_POSITIONS] ? (int64_t)sizeof(int64_t) : format.bytes,
                    given->arrays[ARRAY_RESULT],
                    numbers[NUMBER_GIVES_POSITIONS]};
    if (job.length <= LONGEST_SHORT_ROW) return sort_short_rows(&job);
    for (int64_t first = 0; first < job.rows * job.length; first += job.length) {
        char *result = job.result + first * job.result_bytes, *records = given->arrays[ARRAY_RECORDS];
        stretch_places at = {records ? records : result, given->arrays[ARRAY_SPARE], result};
        TRY(sort_stretch(&job, at, job.length, first));
    }
    return KILN_OK;
}

/* A long row's records lie in the result itself if they have the size of its elements. */
void plan_host_sort(routine_planner *planning, int64_t length, key_format format, bool gives_positions) {
    host_routine sorting = {"sort",
                            run_sort,
                            {[NUMBER_ROWS] = planning->value->size / length,
                             [NUMBER_LENGTH] = length,
                             [NUMBER_FLIP] = (int64_t)format.flip,
                             [NUMBER_INFINITY] = (int64_t)format.infinity,
                             [NUMBER_GIVES_POSITIONS] = gives_positions},
                            1,
                            {{ARGUMENT_WRITES, routine_result(planning)}},
                            1,
                            {{0, operand_of(planning->value, 0)->dtype, 1}}};
    int64_t record_bytes = find_sort_loops(format, length, gives_positions)->record_bytes;
    int temporaries = 1 + (record_bytes != (int64_t)kiln_dtype_size(planning->value->dtype));
    for (int i = 0; i < temporaries && length > LONGEST_SHORT_ROW; i++)
        sorting.arrays[sorting.array_count++] =
            (routine_argument){ARGUMENT_WRITES, routine_temporary(planning, length * record_bytes)};
    add_host_step(planning, &sorting);
}
