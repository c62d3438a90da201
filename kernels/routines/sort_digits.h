/* What the kernels of the radix sort share.
 *
 *   COUNT    an unsigned type that holds the length of a row with two bits to spare
 *   THREADS  in a group; at least RADIX
 *   ITEMS    for each thread */
#pragma once
#include "routines/sort_keys.h"

#ifndef COUNT
#define COUNT uint32_t
#define THREADS 256
#define ITEMS 16
#endif

enum { DIGIT_BITS = 8, RADIX = 1 << DIGIT_BITS, PASSES = sizeof(BITS), TILE = THREADS * ITEMS };

static unsigned digit_of(KEY key, int pass) { return (unsigned)(key >> pass * DIGIT_BITS) % RADIX; }
