/* Combining the partial results of a reduction, within a thread and across threads. */
#ifndef KILN_SCHEDULE_COMBINE_H
#define KILN_SCHEDULE_COMBINE_H

#include "schedule/emit.h"

typedef struct {
    ir_value *parts[2];
} partial;

/* `is_in_order` promises that all of `later` comes after all of `earlier`. */
partial combine(ir_builder *b, const term *reduce, partial earlier, partial later, bool is_in_order);
/* Pairwise, which is both more accurate and less serial than one by one. It overwrites `values`. */
partial combine_all(ir_builder *b, const term *reduce, partial *values, int count, bool is_in_order);

typedef struct {
    const term *reduce;
    int count;
    partial *results; /* One for each of the reduction's points. */
} partial_set;

/* Leaves every lane of the span with the same totals, having waited at one barrier at most. */
void combine_across_lanes(emitter *out, const span *over, partial_set *sets, int set_count);

#endif
