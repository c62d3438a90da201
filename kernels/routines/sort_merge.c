/* A stable merge sort of rows that fit in a group, which takes as many of them as it has threads for. A
 * thread sorts ITEMS neighbours in registers. Then runs are merged in pairs, and each thread searches for the
 * place where its ITEMS of the merged run begin. ITEMS is odd, which keeps threads in different banks. */
#include "routines/sort_keys.h"

#ifndef THREADS
#define THREADS 256
#define ITEMS 7
#endif

enum { TILE = THREADS * ITEMS };

/* The rows, end to end. */
BITS element_at(long index);

/* Keys, each with the place in the tile that it came from. */
typedef struct {
    KEY keys[ITEMS];
    int origins[ITEMS];
} run;

static int least(int a, int b) { return a < b ? a : b; }

/* Only neighbours are swapped, so equal keys stay in order, and the padding stays last. */
static run sort_alone(const KEY *keys, int first, int end) {
    run own;
    KILN_UNROLL for (int k = 0; k < ITEMS; k++) {
        own.keys[k] = first + k < end ? keys[first + k] : LARGEST_KEY;
        own.origins[k] = first + k;
    }
    KILN_UNROLL for (int turn = 0; turn < ITEMS; turn++) {
        KILN_UNROLL for (int k = turn % 2; k < ITEMS - 1; k += 2) {
            KEY key = own.keys[k], next_key = own.keys[k + 1];
            int origin = own.origins[k], next_origin = own.origins[k + 1];
            bool swaps = next_key < key;
            own.keys[k] = swaps ? next_key : key;
            own.keys[k + 1] = swaps ? key : next_key;
            own.origins[k] = swaps ? next_origin : origin;
            own.origins[k + 1] = swaps ? origin : next_origin;
        }
    }
    return own;
}

/* What merging [start, middle) with [middle, end) puts at `first` and after. */
static run merge(const KEY *keys, const uint16_t *origins, int start, int middle, int end, int first) {
    int left = start + first - least(first, start + end - middle), beyond = least(first, middle);
    while (left < beyond) {
        int probe = (left + beyond) >> 1;
        bool is_before = keys[probe] <= keys[middle + first - probe - 1];
        left = is_before ? probe + 1 : left;
        beyond = is_before ? beyond : probe;
    }
    int right = middle + first - left;
    KEY left_key = keys[least(left, end - 1)], right_key = keys[least(right, end - 1)];
    run own;
    KILN_UNROLL for (int k = 0; k < ITEMS; k++) {
        bool takes_left = (right >= end) | ((left < middle) & (left_key <= right_key));
        int taken = takes_left ? left++ : right++;
        own.keys[k] = takes_left ? left_key : right_key;
        own.origins[k] = origins[least(taken, end - 1)];
        KEY next = keys[least(taken + 1, end - 1)];
        left_key = takes_left ? next : left_key;
        right_key = takes_left ? right_key : next;
    }
    return own;
}

void sort_short_rows(result_type *result, long size, long row_length, long rows_per_group, long flip) {
    KILN_SHARED KEY keys[TILE];
    KILN_SHARED uint16_t origins[TILE];
    int thread = (int)kiln_local_id(0), length = (int)row_length;
    long offset = kiln_group_id(0) * rows_per_group * row_length;
    int count = (int)at_most(size - offset, rows_per_group * row_length);

    KEY elements[ITEMS];
    KILN_UNROLL for (int k = 0; k < ITEMS; k++) elements[k] =
        k * THREADS + thread < count ? element_at(offset + k * THREADS + thread) : 0;
    KILN_UNROLL for (int k = 0; k < ITEMS; k++) keys[k * THREADS + thread] = key_of(elements[k], (KEY)flip);
    kiln_barrier();

    int threads_per_row = (length + ITEMS - 1) / ITEMS, member = thread % threads_per_row;
    int row = thread / threads_per_row * length, first = row + member * ITEMS;
    int row_end = least(row + length, count);
    run own = sort_alone(keys, first, row_end);
    for (int width = 1;; width *= 2) {
        KILN_UNROLL for (int k = 0; k < ITEMS; k++) {
            if (first + k >= row_end) continue;
            keys[first + k] = own.keys[k];
            origins[first + k] = (uint16_t)own.origins[k];
        }
        kiln_barrier();
        if (width >= threads_per_row) break;
        int start = row + (member & -2 * width) * ITEMS;
        if (first < row_end)
            own = merge(keys, origins, start, least(start + width * ITEMS, row_end),
                        least(start + 2 * width * ITEMS, row_end), first);
        kiln_barrier();
    }

#if POSITIONS
    for (int i = thread; i < count; i += THREADS) result[offset + i] = origins[i] % (unsigned)length;
#else
    KILN_UNROLL for (int k = 0; k < ITEMS; k++) keys[k * THREADS + thread] = elements[k];
    kiln_barrier();
    KILN_UNROLL for (int k = 0; k < ITEMS; k++) {
        int i = k * THREADS + thread;
        if (i < count) result[offset + i] = (BITS)keys[origins[i]];
    }
#endif
}
