/* One pass of a radix sort, which reads and writes each element once (Adinets and Merrill's Onesweep). A
 * group sorts a tile by one digit in shared memory, learns from the tiles before it where each digit's
 * elements go, and writes them there in runs.
 *
 *   WIDTH   of a subgroup
 *   WINDOW  how many earlier tiles are looked at in one trip to memory */
#include "routines/sort_digits.h"

#ifndef WIDTH
#define WIDTH 32
#define WINDOW 4
#endif

#if WIDTH == 32
typedef uint32_t lane_set;
#define count_lanes __builtin_popcount
#else
typedef uint64_t lane_set;
#define count_lanes __builtin_popcountl
#endif

enum { SUBGROUPS = THREADS / WIDTH };

/* ---- Reports. A tile has one word for each digit, with a count below two bits of state. States move on by
 * two with each pass, so what one pass leaves as FINAL reads as ABSENT in the next, and nothing is cleared.
 * ---- */

enum {
    ABSENT,
    OWN,  /* How many the tile has. */
    FINAL /* Where in the row the next tile's begin. */
};
enum { STATE_SHIFT = 8 * sizeof(COUNT) - 2 };

static COUNT report(int state, int pass, COUNT count) {
    return (COUNT)(state + FINAL * pass) << STATE_SHIFT | count;
}

/* Where this tile's elements of a digit begin. `reports` is the digit's word in the row's first tile. */
static COUNT look_back(volatile COUNT *reports, long tile, int pass) {
    COUNT sum = 0;
    for (;;) {
        COUNT words[WINDOW];
        KILN_UNROLL for (int k = 0; k < WINDOW; k++) words[k] =
            reports[(tile > k ? tile - 1 - k : 0) * RADIX];
        KILN_UNROLL for (int k = 0; k < WINDOW; k++) {
            COUNT state = (words[k] - report(ABSENT, pass, 0)) >> STATE_SHIFT;
            if (state == ABSENT) break;
            sum += words[k] << 2 >> 2;
            if (state == FINAL) return sum;
            tile--;
        }
    }
}

/* ---- Threads together ---- */

/* Tiles are taken in the order in which groups start, so none waits for one that is not running. */
static unsigned take_tile(COUNT *tickets) {
    KILN_SHARED unsigned taken;
    if (kiln_local_id(0) == 0) taken = (unsigned)kiln_atomic_add(tickets, 1);
    kiln_barrier();
    return taken;
}

/* The sum of the values of earlier threads, for the first RADIX threads. */
static COUNT sum_before(COUNT value, COUNT *totals) {
    int lane = kiln_lane_id(), subgroup = (int)kiln_local_id(0) / WIDTH;
    COUNT sum = value;
    KILN_UNROLL for (int distance = 1; distance < WIDTH; distance *= 2) {
        COUNT earlier = kiln_shuffle_up(sum, distance);
        sum += lane >= distance ? earlier : 0;
    }
    if (lane == WIDTH - 1) totals[subgroup] = sum;
    kiln_barrier();
    KILN_UNROLL for (int k = 0; k < RADIX / WIDTH - 1; k++) sum += k < subgroup ? totals[k] : 0;
    return sum - value;
}

static lane_set lanes_with_digit(unsigned digit) {
    lane_set others = 0;
    KILN_UNROLL for (int bit = 0; bit < DIGIT_BITS; bit++) {
        bool is_set = digit & 1u << bit;
        others |= (lane_set)kiln_ballot(is_set) ^ (is_set ? ~(lane_set)0 : 0);
    }
    return ~others;
}

/* Lanes with the same digit take its next places in the order of the lanes. */
static uint32_t take_place(uint32_t *next_places, unsigned digit) {
    lane_set peers = lanes_with_digit(digit), lower = ((lane_set)1 << kiln_lane_id()) - 1;
    uint32_t place = next_places[digit] + count_lanes(peers & lower);
    kiln_subgroup_barrier();
    if (!(peers & ~lower << 1)) next_places[digit] = place + 1;
    kiln_subgroup_barrier();
    return place;
}

/* ---- The pass ---- */

/* Positions are as narrow as counts until the last pass, after which nothing needs the keys. */
static void store(BITS *elements, COUNT *positions, long *order, int pass, long at, KEY element,
                  COUNT position) {
    if (POSITIONS && pass == PASSES - 1) {
        order[at] = (long)position;
        return;
    }
    elements[at] = (BITS)element;
    if (POSITIONS) positions[at] = position;
}

/* `words` begins with the histograms. The arrays of positions are unused without POSITIONS. */
void sort_pass(BITS *target, const BITS *source, COUNT *words, long first_ticket, long first_report,
               long length, long tiles_per_row, long flip, long pass_number, COUNT *target_positions,
               const COUNT *source_positions, long *order) {
    KILN_SHARED uint32_t places[SUBGROUPS * RADIX]; /* First counts, then places in the sorted tile. */
    KILN_SHARED COUNT shifts[RADIX];                /* From the sorted tile to the row. */
    KILN_SHARED COUNT totals[2][SUBGROUPS];
    KILN_SHARED BITS sorted[TILE];
    KILN_SHARED COUNT sorted_positions[POSITIONS ? TILE : 1];

    int thread = (int)kiln_local_id(0), pass = (int)pass_number;
    KILN_UNROLL for (int k = 0; k < RADIX / WIDTH; k++) places[k * THREADS + thread] = 0;
    unsigned ticket = take_tile(words + first_ticket + pass);
    long row = ticket / (unsigned)tiles_per_row, tile = ticket % (unsigned)tiles_per_row;
    long row_start = row * length;
    int count = (int)at_most(length - tile * TILE, TILE);
    const COUNT *histogram = words + (row * PASSES + pass) * RADIX;
    volatile COUNT *reports = words + first_report + row * tiles_per_row * RADIX + thread;

    /* A subgroup takes a stretch of the tile, WIDTH neighbours at a time. */
    int first = thread / WIDTH * WIDTH * ITEMS + thread % WIDTH;
    long column = tile * TILE + first;
    KEY elements[ITEMS];
    COUNT positions[ITEMS];
    KILN_UNROLL for (int k = 0; k < ITEMS; k++) {
        bool is_present = k * WIDTH < count - first;
        long at = row_start + column + k * WIDTH;
        elements[k] = is_present ? source[at] : 0;
        positions[k] = POSITIONS && is_present && pass > 0 ? source_positions[at] : (COUNT)column + k * WIDTH;
    }

    /* Where a whole row has one digit, as in the high bytes of small numbers, nothing moves. */
    if (histogram[digit_of(key_of(source[row_start], (KEY)flip), pass)] == (COUNT)length) {
        KILN_UNROLL for (int k = 0; k < ITEMS; k++) if (k * WIDTH < count - first) store(
            target, target_positions, order, pass, row_start + column + k * WIDTH, elements[k], positions[k]);
        if (thread < RADIX) reports[tile * RADIX] = report(FINAL, pass, 0);
        return;
    }

    /* Counting comes before ranking, so that later tiles hear early. Padding sorts last. */
    uint32_t *own_places = places + thread / WIDTH * RADIX;
    unsigned digits[ITEMS];
    KILN_UNROLL for (int k = 0; k < ITEMS; k++) {
        unsigned digit = digit_of(key_of(elements[k], (KEY)flip), pass);
        digits[k] = k * WIDTH < count - first ? digit : RADIX - 1;
        (void)kiln_atomic_add(&own_places[digits[k]], 1);
    }
    kiln_barrier();

    /* Each of the first RADIX threads looks after one digit. */
    bool has_digit = thread < RADIX;
    uint32_t earlier[SUBGROUPS], total = 0;
    KILN_UNROLL for (int k = 0; k < SUBGROUPS; k++) {
        earlier[k] = total;
        total += has_digit ? places[k * RADIX + thread] : 0;
    }
    if (has_digit && tile > 0) reports[tile * RADIX] = report(OWN, pass, total);
    uint32_t in_tile = (uint32_t)sum_before(total, totals[0]);
    if (has_digit) {
        KILN_UNROLL for (int k = 0; k < SUBGROUPS; k++) places[k * RADIX + thread] = in_tile + earlier[k];
    }
    kiln_barrier();

    KILN_UNROLL for (int k = 0; k < ITEMS; k++) {
        uint32_t place = take_place(own_places, digits[k]);
        sorted[place] = (BITS)elements[k];
        if (POSITIONS) sorted_positions[place] = positions[k];
    }

    COUNT in_row = 0;
    if (tile == 0)
        in_row = sum_before(has_digit ? histogram[thread] : 0, totals[1]);
    else if (has_digit)
        in_row = look_back(reports, tile, pass);
    if (has_digit) {
        reports[tile * RADIX] = report(FINAL, pass, in_row + total);
        shifts[thread] = in_row - in_tile;
    }
    kiln_barrier();

    KILN_UNROLL for (int k = 0; k < ITEMS; k++) {
        int place = k * THREADS + thread;
        KEY element = sorted[place];
        COUNT at = shifts[digit_of(key_of(element, (KEY)flip), pass)] + place;
        if (k * THREADS < count - thread)
            store(target, target_positions, order, pass, row_start + at, element,
                  POSITIONS ? sorted_positions[place] : 0);
    }
}
