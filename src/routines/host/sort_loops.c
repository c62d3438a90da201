#include "routines/host/vectors.h"

#include "routines/host/sort_loops.h"

enum {
    FEW_KEY_BYTES = 128,
    MOST_DIGIT_BITS = 11, /* Beyond this, the places being written do not fit in the first cache. */
    MOST_PASSES = 3,
    SPARE_BITS = 5 /* With this many more bits than it takes to count the keys, few of them tie. */
};

/* The leading bits of a key, as digits that are sorted by from the last to the first. */
typedef struct {
    binning bins;
    int bits, passes;
} digits;

static digits choose_digits(key_range range, int64_t count) {
    int64_t all = bit_length(range.greatest - range.least), counting = bit_length((uint64_t)count);
    int64_t most = smaller(counting + 1, MOST_DIGIT_BITS), wanted = smaller(all, counting + SPARE_BITS);
    int64_t passes = smaller(larger(divide_up(wanted, most), 1), MOST_PASSES);
    /* One more pass costs less than looking for ties. */
    if (passes < MOST_PASSES && all > passes * most && all <= (passes + 1) * most) passes++;
    int64_t bits = all <= passes * most ? divide_up(all, passes) : most;
    return (digits){{range.least, (int)larger(all - passes * bits, 0)}, (int)bits, (int)passes};
}

ALWAYS_INLINE void turn_counts_to_places(uint32_t *counts, int bin_count) {
    uint32_t place = 0;
    for (int bin = 0; bin < bin_count; bin++) {
        uint32_t count = counts[bin];
        counts[bin] = place;
        place += count;
    }
}

/* ---- Keys ---- */

ALWAYS_INLINE uint64_t all_bits(size_t size) { return UINT64_MAX >> (64 - 8 * size); }

/* Results are written over records of another type. */
typedef uint16_t __attribute__((may_alias)) any_16_bits;
typedef uint32_t __attribute__((may_alias)) any_32_bits;
typedef uint64_t __attribute__((may_alias)) any_64_bits;

ALWAYS_INLINE uint64_t load_bits(const char *elements, int64_t i, size_t size) {
    return size == 1   ? ((const uint8_t *)elements)[i]
           : size == 2 ? ((const any_16_bits *)elements)[i]
           : size == 4 ? ((const any_32_bits *)elements)[i]
                       : ((const any_64_bits *)elements)[i];
}

ALWAYS_INLINE void store_bits(char *elements, int64_t i, size_t size, uint64_t bits) {
    if (size == 1) ((uint8_t *)elements)[i] = (uint8_t)bits;
    if (size == 2) ((any_16_bits *)elements)[i] = (uint16_t)bits;
    if (size == 4) ((any_32_bits *)elements)[i] = (uint32_t)bits;
    if (size == 8) ((any_64_bits *)elements)[i] = bits;
}

/* A float as a signed integer of its size, of which `half` is the greatest. Zeros give 0, and NaNs `half`. */
#define AS_NUMBER(type, bits, half, infinity)                                       \
    (((bits) & (half)) > (infinity) ? (half)                                        \
     : (bits) > (half)              ? (type)(-((bits) & (half)) & (2 * (half) + 1)) \
                                    : (bits))

/* ---- Records ---- */

#define JOIN_NAMES(first, second) first##_##second
#define JOIN_EXPANDED(first, second) JOIN_NAMES(first, second)
#define OWN(name) JOIN_EXPANDED(LOOPS, name)

#define KEY uint32_t
#define SIGNED_KEY int32_t
#define LOOPS short_keys
#include "routines/host/sort_records.h"
#define POSITION uint32_t
#define LOOPS short_pairs
#include "routines/host/sort_records.h"
#undef KEY
#undef SIGNED_KEY

#define KEY uint64_t
#define SIGNED_KEY int64_t
#define LOOPS long_keys
#include "routines/host/sort_records.h"
#define POSITION uint64_t
#define LOOPS long_pairs
#include "routines/host/sort_records.h"

const sort_loops *find_sort_loops(key_format format, int64_t length, bool gives_positions) {
    if (!gives_positions) return format.bytes == 8 ? &long_keys : &short_keys;
    return format.bytes == 8 || length > UINT32_MAX ? &long_pairs : &short_pairs;
}

/* ---- Zeros and NaNs ---- */

static char *first_not_before(key_format format, char *sorted, int64_t length, uint64_t number) {
    uint64_t half = all_bits((size_t)format.bytes) >> 1;
    int64_t first = 0;
    for (int64_t left = length; left > 0; left /= 2) {
        uint64_t bits = load_bits(sorted, first + left / 2, (size_t)format.bytes);
        if ((AS_NUMBER(uint64_t, bits, half, format.infinity) ^ format.flip) < (number ^ format.flip))
            first += left - left / 2;
    }
    return sorted + first * format.bytes;
}

tie_places find_ties(key_format format, char *sorted, int64_t length) {
    return (tie_places){first_not_before(format, sorted, length, 0),
                        first_not_before(format, sorted, length, all_bits((size_t)format.bytes) >> 1)};
}

/* Memory that is shared with other code may have changed since it was sorted, hence the look at `end`. */
ALWAYS_INLINE void restore_sized(key_format format, const char *elements, int64_t count, tie_places *next,
                                 const char *end, size_t size) {
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = load_bits(elements, i, size), magnitude = bits & all_bits(size) >> 1;
        if (magnitude - 1 < format.infinity) continue;
        char **place = magnitude ? &next->nan : &next->zero;
        if (*place == end) continue;
        store_bits(*place, 0, size, bits);
        *place += size;
    }
}

void restore_ties(key_format format, const char *elements, int64_t count, tie_places *next, const char *end) {
    WITH_SIZE(format.bytes, restore_sized(format, elements, count, next, end, SIZE));
}
