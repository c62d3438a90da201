#include "device/sim/bitmap.h"

/* As many of `count` bits as lie in the word of the first. */
static size_t within_word(size_t first, size_t count) {
    return (size_t)smaller((int64_t)count, WORD_BITS - (int64_t)(first % WORD_BITS));
}

void set_bits(bitmap_word *map, size_t first, size_t count) {
    for (size_t run; count; first += run, count -= run) {
        run = within_word(first, count);
        map[first / WORD_BITS] |= access_bits(first, run);
    }
}

void copy_bits(bitmap_word *to, size_t to_first, const bitmap_word *from, size_t from_first, size_t count) {
    for (size_t run; count; to_first += run, from_first += run, count -= run) {
        run = within_word(to_first, within_word(from_first, count));
        unsigned bits = (unsigned)from[from_first / WORD_BITS] >> from_first % WORD_BITS
                                                                      << to_first % WORD_BITS;
        bitmap_word *word = &to[to_first / WORD_BITS], changed = access_bits(to_first, run);
        *word = (bitmap_word)((*word & ~changed) | (bits & changed));
    }
}
