/* The start of a radix sort: one reading of the rows gives their histograms for every pass.
 *
 *   COPIES  1 to store the elements too, for the first pass to read */
#include "routines/sort_digits.h"

#ifndef COPIES
#define COPIES 1
#endif

/* The rows, end to end. */
BITS element_at(long index);

void sort_clear(COUNT *words, long count) {
    if (kiln_global_id(0) < count) words[kiln_global_id(0)] = 0;
}

/* A group counts one piece of a row. `histograms` is [row][pass][digit]. */
void sort_count(COUNT *histograms, BITS *copy, long length, long pieces_per_row, long piece_length,
                long flip) {
    KILN_SHARED uint32_t counts[PASSES * RADIX];
    int thread = (int)kiln_local_id(0);
    for (int bin = thread; bin < PASSES * RADIX; bin += THREADS) counts[bin] = 0;
    kiln_barrier();

    long row = kiln_group_id(0) / pieces_per_row, start = kiln_group_id(0) % pieces_per_row * piece_length;
    long end = row * length + at_most(start + piece_length, length);
    for (long first = row * length + start + thread; first < end; first += TILE) {
        int left = (int)at_most(end - first, TILE);
        KEY elements[ITEMS];
        KILN_UNROLL for (int k = 0; k < ITEMS; k++) elements[k] = element_at(first + k * THREADS);
        KILN_UNROLL for (int k = 0; k < ITEMS; k++) {
            if (k * THREADS >= left) continue;
            if (COPIES) copy[first + k * THREADS] = (BITS)elements[k];
            KEY key = key_of(elements[k], (KEY)flip);
            KILN_UNROLL for (int pass = 0; pass < PASSES; pass++)(void)
                kiln_atomic_add(&counts[pass * RADIX + digit_of(key, pass)], 1);
        }
    }
    kiln_barrier();
    for (int bin = thread; bin < PASSES * RADIX; bin += THREADS)
        if (counts[bin]) kiln_atomic_add(&histograms[row * PASSES * RADIX + bin], counts[bin]);
}
