/* Compaction in two passes over the same tiles. The first counts what each selects; the second, given the
 * running totals of those counts, packs a tile's selection in shared memory and writes it out in order. */
#include "builtins.h"

#ifndef ELEMENT
#define ELEMENT float
#define THREADS 256
#define SUBGROUP 32
#define RUN 4    /* The neighbouring elements that a thread reads at once. */
#define ROUNDS 4 /* How many runs it reads. */
#endif

typedef ELEMENT element;

enum {
    TILE_SIZE = THREADS * RUN * ROUNDS,
    SUBGROUPS = THREADS / SUBGROUP,
    PIECE = 16 / sizeof(element), /* The elements of a wide store. */
    FIELD_BITS = 16               /* One word holds a count for each round, so one scan serves them all. */
};
_Static_assert(ROUNDS *FIELD_BITS <= 64 && TILE_SIZE < 1 << FIELD_BITS, "the counts must fit one word");

typedef struct {
    bool at[RUN];
} mask_run;
typedef struct {
    element at[RUN];
} element_run;

mask_run load_mask(long run);
element_run load_values(long run);

static unsigned own_thread(void) { return (unsigned)kiln_local_id(0); }

static long own_run(long tile, int round) { return (tile * ROUNDS + round) * THREADS + own_thread(); }

/* A bit for each element of the run that is selected. */
static unsigned selection_of(mask_run mask, long run, long size) {
    unsigned bits = 0;
    KILN_UNROLL for (int i = 0; i < RUN; i++) bits |= (unsigned)mask.at[i] << i;
    long left = size - run * RUN;
    return left >= RUN ? bits : left > 0 ? bits & ((1u << left) - 1) : 0;
}

static void select_runs(unsigned *selections, long tile, long size) {
    mask_run masks[ROUNDS];
    KILN_UNROLL for (int round = 0; round < ROUNDS; round++) masks[round] = load_mask(own_run(tile, round));
    KILN_UNROLL for (int round = 0; round < ROUNDS; round++) selections[round] =
        selection_of(masks[round], own_run(tile, round), size);
}

void count_selected(long size, int32_t *counts) {
    KILN_SHARED int by_subgroup[SUBGROUPS];
    unsigned selections[ROUNDS];
    select_runs(selections, kiln_group_id(0), size);
    int count = 0;
    KILN_UNROLL for (int round = 0; round < ROUNDS; round++) count += __builtin_popcount(selections[round]);
    KILN_UNROLL for (int bit = 1; bit < SUBGROUP; bit *= 2) count += kiln_shuffle_xor(count, bit);
    if (kiln_lane_id() == 0) by_subgroup[own_thread() / SUBGROUP] = count;
    kiln_barrier();
    if (own_thread() != 0) return;
    KILN_UNROLL for (int i = 1; i < SUBGROUPS; i++) count += by_subgroup[i];
    counts[kiln_group_id(0)] = count;
}

/* Turns this thread's count in each round into the number selected before that run in the tile. */
static uint64_t rank_runs(uint64_t counts) {
    KILN_SHARED uint64_t by_subgroup[SUBGROUPS];
    uint64_t so_far = counts;
    KILN_UNROLL for (int distance = 1; distance < SUBGROUP; distance *= 2) {
        uint64_t earlier = kiln_shuffle_up(so_far, distance);
        so_far += kiln_lane_id() >= distance ? earlier : 0;
    }
    if (kiln_lane_id() == SUBGROUP - 1) by_subgroup[own_thread() / SUBGROUP] = so_far;
    kiln_barrier();
    uint64_t ranks = so_far - counts, totals = 0;
    KILN_UNROLL for (unsigned i = 0; i < SUBGROUPS; i++) {
        ranks += i < own_thread() / SUBGROUP ? by_subgroup[i] : 0;
        totals += by_subgroup[i];
    }
    KILN_UNROLL for (int round = 1; round < ROUNDS; round++) ranks += totals << round * FIELD_BITS;
    return ranks;
}

/* Copies packed[first..end) to the same places in `target`. */
static void store_packed(const element *packed, unsigned first, unsigned end, element *target) {
    for (unsigned at = own_thread() * PIECE; at < end; at += THREADS * PIECE) {
        if (at >= first && at + PIECE <= end) {
            element piece[PIECE];
            kiln_load_wide(piece, &packed[at], PIECE);
            kiln_store_wide(&target[at], piece, PIECE);
            continue;
        }
        KILN_UNROLL for (unsigned i = 0; i < PIECE; i++) if (at + i >= first && at + i < end) target[at + i] =
            packed[at + i];
    }
}

void write_selected(long size, const int64_t *ends, element *results) {
    enum { LINE = 8 * PIECE };
    KILN_SHARED element packed[TILE_SIZE + LINE];
    /* The tiles that were counted last may still be in the cache. */
    long tile = kiln_group_count(0) - 1 - kiln_group_id(0);
    long start = tile > 0 ? ends[tile - 1] : 0;
    unsigned count = (unsigned)(ends[tile] - start), past_line = (unsigned)start % LINE;
    if (count == 0) return;

    element_run values[ROUNDS];
    unsigned selections[ROUNDS];
    KILN_UNROLL for (int round = 0; round < ROUNDS; round++) values[round] =
        load_values(own_run(tile, round));
    select_runs(selections, tile, size);
    uint64_t counts = 0;
    KILN_UNROLL for (int round = 0; round < ROUNDS; round++) counts |=
        (uint64_t)__builtin_popcount(selections[round]) << round * FIELD_BITS;
    uint64_t ranks = rank_runs(counts);

    KILN_UNROLL for (int round = 0; round < ROUNDS; round++) {
        unsigned at = past_line + (uint16_t)(ranks >> round * FIELD_BITS);
        KILN_UNROLL for (int i = 0; i < RUN; i++) {
            if (selections[round] >> i & 1) packed[at] = values[round].at[i];
            at += selections[round] >> i & 1;
        }
    }
    kiln_barrier();
    store_packed(packed, past_line, past_line + count, results + (start - past_line));
}
