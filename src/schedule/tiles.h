/* How a step on the host reads an operand: a rectangle at a time. Stored rows are read where they lie.
 * Anything else is computed into the thread's scratch space by a kernel, so it is never stored whole. */
#ifndef KILN_SCHEDULE_TILES_H
#define KILN_SCHEDULE_TILES_H

#include "device/cpu/tiers.h"

/* An operand has up to three axes, and lacks the first of these if it has fewer. */
typedef struct {
    int64_t layer, row, column;
    int64_t rows, columns;
} tile;

/* The kernel's first arguments. */
enum { TILE_SLOT_OUT, TILE_SLOT_LAYER, TILE_SLOT_ROW, TILE_SLOT_COLUMN, TILE_SLOT_COLUMNS, TILE_SLOT_COUNT };

typedef struct {
    int64_t element_bytes;
    const char *stored;             /* NULL if it is computed. */
    int64_t layer_pitch, row_pitch; /* In bytes, as are all pitches. */

    piecewise_kernel producer;
    uint32_t group_size;
    int slot_count;
    const uint64_t *slots;
    uint64_t last_slots[IR_RESERVED_SLOTS];
} tile_source;

typedef struct {
    const char *first;
    int64_t pitch;
} tile_rows;

/* A whole number of cache lines. */
size_t tile_scratch_bytes(const tile_source *source, int64_t most_elements);
/* The result lasts until the scratch space, which starts on a cache line, is used again. */
tile_rows read_tile(const tile_source *source, tile wanted, char *scratch);

/* For an operand with one axis. */
static inline const char *read_elements(const tile_source *source, int64_t first, int64_t count,
                                        char *scratch) {
    return read_tile(source, (tile){.column = first, .rows = 1, .columns = count}, scratch).first;
}

static inline size_t in_cache_lines(int64_t bytes) { return (size_t)round_up(bytes, 64); }

#endif
