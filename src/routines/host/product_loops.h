/* The inner loop of matrix products on the host, which keeps a patch of the result in registers. */
#ifndef KILN_ROUTINES_HOST_PRODUCT_LOOPS_H
#define KILN_ROUTINES_HOST_PRODUCT_LOOPS_H

#include "schedule/tiles.h"

enum { PATCH_ROWS = 6 };

typedef struct {
    int64_t patch_bytes; /* Of one of its rows. */
    /* Adds to a patch, whose rows are `pitch` bytes apart, the product of the rows at `left` and `depth`
     * packed rows at `right`. */
    void (*add_patch)(char *patch, int64_t pitch, const char *const left[PATCH_ROWS], const char *right,
                      int64_t depth);
} product_loop;

/* For a type of 32 or 64 bits, and a result with rows of this many bytes. */
product_loop find_product_loop(ir_type type, int64_t row_bytes);

#endif
