/* Matrix products on the host. A thread owns a block of the result. For each slab of the inner axis it packs
 * the right operand into panels, which stay in the second cache while a few rows of the left, in the first,
 * sweep them. The order of each sum depends only on the inner extent.
 *
 * A complex product is a real one of twice the depth and width: a right element becomes [re im; -im re]. */
#include "routines/host/vectors.h"

#include "routines/definitions.h"
#include "routines/host/product_loops.h"
#include "routines/host/steps.h"

enum {
    NUMBER_BATCH,
    NUMBER_ROWS,
    NUMBER_INNER,
    NUMBER_COLUMNS,
    NUMBER_PART_LENGTH,
    NUMBER_ALONG_INNER, /* A bit for each operand. */
    NUMBER_SUMMED,
    NUMBER_DTYPE
};
enum { LEFT, RIGHT };
enum {
    SLAB_DEPTH = 256,
    MOST_BLOCK_ROWS = 64 * PATCH_ROWS,
    LEAST_BLOCK_ROWS = 8 * PATCH_ROWS,
    BLOCK_ROW_BYTES = 1024
};
enum { BLOCKS_PER_THREAD = 4 };
#define NANOSECONDS_PER_PRODUCT 0.03

typedef struct {
    const host_arguments *given;
    int64_t rows, inner, columns, parts;
    int64_t element_bytes, real_bytes, reals; /* An element is one or two reals. */
    product_loop loop;
    int64_t block_rows, block_columns, slab_depth, blocks_down, blocks_across;
    /* A thread's scratch space has the block's sums, then these. */
    int64_t pitch;
    size_t panels_at, left_at, source_at[2], scratch_bytes;
} product_job;

/* Part of an operand. Its lines are the left's rows or the right's columns. Steps are in bytes. */
typedef struct {
    const char *first;
    int64_t lines, depth, line_step, inner_step;
} slab;

static slab read_slab(const product_job *job, int side, tile along_inner, char *scratch) {
    const tile_source *source = &job->given->inputs[side];
    tile at = along_inner;
    bool is_along_inner = job->given->numbers[NUMBER_ALONG_INNER] >> side & 1;
    tile_rows read =
        read_tile(source, is_along_inner ? at : (tile){at.layer, at.column, at.row, at.columns, at.rows},
                  scratch + job->source_at[side]);
    return (slab){read.first, at.rows, at.columns, is_along_inner ? read.pitch : job->element_bytes,
                  is_along_inner ? job->element_bytes : read.pitch};
}

/* ---- Packing ---- */

static void gather(char *to, const char *from, int64_t step, int64_t count, int64_t size) {
    if (step == size) {
        memcpy(to, from, (size_t)(count * size));
        return;
    }
    for (int64_t i = 0; i < count; i++)
        if (size == 16)
            memcpy(to + i * 16, from + i * step, 16);
        else
            WITH_SIZE(size, memcpy(to + i * SIZE, from + i * step, SIZE));
}

#define MULTIPLY_BY_I(T)                                          \
    for (int64_t i = 0; i < bytes / (int64_t)sizeof(T); i += 2) { \
        ((T *)to)[i] = -((const T *)from)[i + 1];                 \
        ((T *)to)[i + 1] = ((const T *)from)[i];                  \
    }

static void multiply_by_i(char *to, const char *from, int64_t bytes, int64_t real_bytes) {
    if (real_bytes == sizeof(float))
        MULTIPLY_BY_I(float)
    else
        MULTIPLY_BY_I(double)
}

static void pack_panels(const product_job *job, slab right, char *panels) {
    int64_t bytes = job->loop.patch_bytes, width = bytes / job->element_bytes;
    for (int64_t first = 0; first < right.lines; first += width) {
        int64_t count = smaller(width, right.lines - first);
        /* What was there may be subnormal, and slow. */
        if (count < width) memset(panels, 0, (size_t)(right.depth * job->reals * bytes));
        for (int64_t k = 0; k < right.depth; k++, panels += job->reals * bytes) {
            gather(panels, right.first + first * right.line_step + k * right.inner_step, right.line_step,
                   count, job->element_bytes);
            if (job->reals == 2) multiply_by_i(panels + bytes, panels, bytes, job->real_bytes);
        }
    }
}

/* ---- Blocks ---- */

/* Rows past the last repeat it, and their sums are never stored. Those that lie across memory are gathered.
 */
static void find_left_rows(const product_job *job, slab left, int64_t first, char *room,
                           const char *rows[PATCH_ROWS]) {
    for (int i = 0; i < PATCH_ROWS; i++) {
        rows[i] = left.first + smaller(first + i, left.lines - 1) * left.line_step;
        if (left.inner_step == job->element_bytes) continue;
        char *gathered = room + i * left.depth * job->element_bytes;
        gather(gathered, rows[i], left.inner_step, left.depth, job->element_bytes);
        rows[i] = gathered;
    }
}

static void add_slabs(const product_job *job, slab left, slab right, char *scratch) {
    int64_t depth = left.depth * job->reals;
    pack_panels(job, right, scratch + job->panels_at);
    for (int64_t row = 0; row < left.lines; row += PATCH_ROWS) {
        const char *rows[PATCH_ROWS];
        find_left_rows(job, left, row, scratch + job->left_at, rows);
        for (int64_t offset = 0; offset < right.lines * job->element_bytes; offset += job->loop.patch_bytes)
            job->loop.add_patch(scratch + row * job->pitch + offset, job->pitch, rows,
                                scratch + job->panels_at + offset * depth, depth);
    }
}

/* The block's layer counts the parts of each product too. */
static void compute_block(const product_job *job, tile block, char *scratch) {
    const int64_t *numbers = job->given->numbers;
    int64_t layer = block.layer / job->parts, start = block.layer % job->parts * numbers[NUMBER_PART_LENGTH];
    int64_t end = smaller(start + numbers[NUMBER_PART_LENGTH], job->inner);
    memset(scratch, 0, (size_t)(round_up(block.rows, PATCH_ROWS) * job->pitch));
    for (int64_t k = start; k < end; k += job->slab_depth) {
        int64_t depth = smaller(job->slab_depth, end - k);
        add_slabs(job, read_slab(job, LEFT, (tile){layer, block.row, k, block.rows, depth}, scratch),
                  read_slab(job, RIGHT, (tile){layer, block.column, k, block.columns, depth}, scratch),
                  scratch);
    }
    kiln_dtype dtype = (kiln_dtype)numbers[NUMBER_DTYPE];
    for (int64_t row = 0; row < block.rows; row++) {
        int64_t place = (block.layer * job->rows + block.row + row) * job->columns + block.column;
        store_as(dtype, job->given->arrays[0] + (size_t)place * kiln_dtype_size(dtype),
                 scratch + row * job->pitch, block.columns);
    }
}

static void compute_blocks(void *context, uint64_t first, uint64_t end, char *scratch) {
    const product_job *job = context;
    for (int64_t item = (int64_t)first; item < (int64_t)end; item++) {
        int64_t column = item % job->blocks_across * job->block_columns, band = item / job->blocks_across;
        int64_t row = band % job->blocks_down * job->block_rows;
        compute_block(job,
                      (tile){band / job->blocks_down, row, column, smaller(job->block_rows, job->rows - row),
                             smaller(job->block_columns, job->columns - column)},
                      scratch);
    }
}

static size_t claim(product_job *job, size_t bytes) {
    size_t offset = job->scratch_bytes;
    job->scratch_bytes += in_cache_lines((int64_t)bytes);
    return offset;
}

/* Taller blocks pack less, but every thread should have a few. */
static void choose_blocks(product_job *job, int64_t layers) {
    job->block_columns = smaller(BLOCK_ROW_BYTES / job->element_bytes, job->columns);
    job->blocks_across = divide_up(job->columns, job->block_columns);
    int64_t down = divide_up(job->rows, MOST_BLOCK_ROWS);
    if (job->rows >= 2L * LEAST_BLOCK_ROWS && thread_count() > 1)
        down = larger(
            down, smaller(divide_up((int64_t)BLOCKS_PER_THREAD * thread_count(), layers * job->blocks_across),
                          job->rows / LEAST_BLOCK_ROWS));
    job->block_rows = round_up(divide_up(job->rows, down), PATCH_ROWS);
    job->blocks_down = divide_up(job->rows, job->block_rows);
    job->slab_depth = smaller(SLAB_DEPTH / job->reals, job->inner);

    job->pitch = round_up(job->block_columns * job->element_bytes, job->loop.patch_bytes);
    claim(job, (size_t)(job->block_rows * job->pitch));
    job->panels_at = claim(job, (size_t)(job->slab_depth * job->reals * job->pitch));
    job->left_at = claim(job, (size_t)(PATCH_ROWS * job->slab_depth * job->element_bytes));
    const tile_source *sources = job->given->inputs;
    job->source_at[LEFT] = claim(job, tile_scratch_bytes(&sources[LEFT], job->block_rows * job->slab_depth));
    job->source_at[RIGHT] =
        claim(job, tile_scratch_bytes(&sources[RIGHT], job->block_columns * job->slab_depth));
}

static kiln_status run_product(const host_arguments *given) {
    const int64_t *numbers = given->numbers;
    kiln_dtype summed = (kiln_dtype)numbers[NUMBER_SUMMED];
    product_job job = {given,
                       numbers[NUMBER_ROWS],
                       numbers[NUMBER_INNER],
                       numbers[NUMBER_COLUMNS],
                       divide_up(numbers[NUMBER_INNER], numbers[NUMBER_PART_LENGTH]),
                       (int64_t)kiln_dtype_size(summed),
                       ir_type_size(part_type(summed)),
                       .reals = part_count(summed)};
    job.loop = find_product_loop(part_type(summed), job.columns * job.element_bytes);
    int64_t layers = numbers[NUMBER_BATCH] * job.parts;
    choose_blocks(&job, layers);
    double products = (double)(job.block_rows * job.pitch * job.reals) / sizeof(float) *
                      (double)smaller(job.inner, numbers[NUMBER_PART_LENGTH]);
    return run_in_parallel(&(shared_work){compute_blocks, &job, job.scratch_bytes},
                           layers * job.blocks_down * job.blocks_across, products * NANOSECONDS_PER_PRODUCT);
}

void plan_host_product(routine_planner *planning, const host_product *of) {
    kiln_dtype operands = operand_of(planning->value, LEFT)->dtype;
    /* A floating count of truths never wraps round to none. */
    kiln_dtype summed = operands == KILN_BOOL ? KILN_F32 : arithmetic_dtype(operands);
    int64_t blocks_across = divide_up(of->columns * (int64_t)kiln_dtype_size(summed), BLOCK_ROW_BYTES);
    add_host_step(planning, &(host_routine){"matmul",
                                            run_product,
                                            {[NUMBER_BATCH] = of->batch,
                                             [NUMBER_ROWS] = of->rows,
                                             [NUMBER_INNER] = of->inner,
                                             [NUMBER_COLUMNS] = of->columns,
                                             [NUMBER_PART_LENGTH] = of->part_length,
                                             [NUMBER_ALONG_INNER] = of->is_along_inner[LEFT] |
                                                                    of->is_along_inner[RIGHT] << RIGHT,
                                             [NUMBER_SUMMED] = summed,
                                             [NUMBER_DTYPE] = planning->value->dtype},
                                            1,
                                            {{ARGUMENT_WRITES, routine_result(planning)}},
                                            2,
                                            {{LEFT, summed, blocks_across},
                                             {RIGHT, summed, divide_up(of->rows, MOST_BLOCK_ROWS)}}});
}
