/* A bit for each byte of some memory, set once that byte has been written. */
#ifndef KILN_DEVICE_SIM_BITMAP_H
#define KILN_DEVICE_SIM_BITMAP_H

#include "base/common.h"

typedef uint16_t bitmap_word;
enum { WORD_BITS = 16 };

static inline size_t bitmap_words(size_t bits) { return bits / WORD_BITS + 1; }

/* The bits of one access, which lie in one word because it is aligned to its size. */
static inline bitmap_word access_bits(size_t first, size_t count) {
    return (bitmap_word)(((1u << count) - 1) << first % WORD_BITS);
}

void set_bits(bitmap_word *map, size_t first, size_t count);
/* The two ranges do not overlap, or are the same. */
void copy_bits(bitmap_word *to, size_t to_first, const bitmap_word *from, size_t from_first, size_t count);

#endif
