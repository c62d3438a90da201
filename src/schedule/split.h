/* A reduction with too few rows to fill the device takes two kernels. In the first, each group reduces a
 * share of the columns into a temporary; the second combines those in a fixed order, and does all that
 * follows. */
#ifndef KILN_SCHEDULE_SPLIT_H
#define KILN_SCHEDULE_SPLIT_H

#include "schedule/expand.h"

typedef struct {
    store_list later_stores;
    ARENA_LIST(term *) reductions;
    store_list partial_stores; /* For each part of each reduction. */
} split;

/* Turns a mapped draft into the first kernel. */
split begin_split(expansion *of, stage *in);
/* Turns it into the second, which has yet to be mapped. */
void finish_split(draft *kernel, const split *begun);

#endif
