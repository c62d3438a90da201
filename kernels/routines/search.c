/* Binary search in the order of the sorts, a thread for each value.
 *
 *   PART   the type of an element, or of each of its parts
 *   PARTS  1, or 2 for a complex number
 *   RIGHT  1 for the place after equal elements, 0 for the place before them */
#include "builtins.h"

#ifndef PART
#define PART float
#define PARTS 2
#define RIGHT 0
#endif

typedef struct {
    PART parts[PARTS];
} element;

element sorted_at(long index);
element value_at(long index);

/* Numbers come first. Then come those whose last part is NaN, whose first is, and whose every part is. */
static int nan_parts(element x) {
    int parts = 0;
    KILN_UNROLL for (int k = 0; k < PARTS; k++) parts = 2 * parts + (x.parts[k] != x.parts[k]);
    return parts;
}

static bool precedes(element a, element b) {
    bool is_less = false;
    KILN_UNROLL for (int k = PARTS - 1; k >= 0; k--) is_less =
        (a.parts[k] < b.parts[k]) | (is_less & !(b.parts[k] < a.parts[k]));
    return nan_parts(a) == nan_parts(b) ? is_less : nan_parts(a) < nan_parts(b);
}

/* Every thread takes the same number of turns, so none diverges. */
void search(long *places, long count, long length) {
    long index = kiln_global_id(0), place = 0;
    if (index >= count) return;
    element value = value_at(index);
    for (long left = length; left > 0; left >>= 1) {
        element probe = sorted_at(place + (left >> 1));
        bool is_after = RIGHT ? !precedes(value, probe) : precedes(probe, value);
        place += is_after ? left - (left >> 1) : 0;
    }
    places[index] = place;
}
