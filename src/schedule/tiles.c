#include "schedule/tiles.h"

#include <string.h>

static size_t producer_bytes(const tile_source *source) {
    return in_cache_lines((int64_t)source->producer.scratch_bytes);
}

size_t tile_scratch_bytes(const tile_source *source, int64_t most_elements) {
    return source->stored ? 0
                          : producer_bytes(source) + in_cache_lines(most_elements * source->element_bytes);
}

tile_rows read_tile(const tile_source *source, tile wanted, char *scratch) {
    if (source->stored)
        return (tile_rows){source->stored + wanted.layer * source->layer_pitch +
                               wanted.row * source->row_pitch + wanted.column * source->element_bytes,
                           source->row_pitch};
    char *out = scratch + producer_bytes(source);
    uint64_t slots[IR_MAX_SLOTS];
    memcpy(slots, source->slots, (size_t)source->slot_count * sizeof *slots);
    memcpy(slots + source->slot_count, source->last_slots, sizeof source->last_slots);
    slots[TILE_SLOT_OUT] = (uintptr_t)out;
    slots[TILE_SLOT_LAYER] = (uint64_t)wanted.layer;
    slots[TILE_SLOT_ROW] = (uint64_t)wanted.row;
    slots[TILE_SLOT_COLUMN] = (uint64_t)wanted.column;
    slots[TILE_SLOT_COLUMNS] = (uint64_t)wanted.columns;
    launch_extents extents = {
        {(uint32_t)divide_up(wanted.columns, source->group_size), (uint32_t)wanted.rows, 1},
        {source->group_size, 1, 1},
        0};
    run_piece(&source->producer, &extents, slots, scratch);
    return (tile_rows){out, wanted.columns * source->element_bytes};
}
