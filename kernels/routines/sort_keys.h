/* How the sorts order elements. They move an element as its bits and work its key out from those, so elements
 * that are equal without being the same, such as the two zeros, come back unchanged.
 *
 *   BITS           the unsigned type of an element's size
 *   KEY            BITS, or uint32_t if that is wider
 *   INFINITY_BITS  those of a floating type's infinity; 0 for an integer type
 *   POSITIONS      1 to give the positions that sort a row, 0 to give its elements */
#pragma once
#include "builtins.h"

#ifndef BITS
#define BITS uint32_t
#define KEY uint32_t
#define INFINITY_BITS 0x7f800000u
#define POSITIONS 1
#endif

#if POSITIONS
typedef long result_type;
#else
typedef BITS result_type;
#endif

#define LARGEST_KEY ((KEY)(BITS)-1)

/* Keys are in order as unsigned numbers. `flip` has the sign bit if the type has one, and is inverted to sort
 * downwards. A float becomes a signed integer, so both zeros give 0, and every NaN gives the greatest. */
static KEY key_of(KEY bits, KEY flip) {
#if INFINITY_BITS
    KEY magnitude = bits & LARGEST_KEY >> 1;
    KEY number = bits > LARGEST_KEY >> 1 ? -magnitude & LARGEST_KEY : bits;
    bits = magnitude > INFINITY_BITS ? LARGEST_KEY >> 1 : number;
#endif
    return bits ^ flip;
}

static long at_most(long value, long limit) { return value < limit ? value : limit; }
