/* Bound indices as terms that compute them. Extents, strides and offsets become kernel arguments unless they
 * are small, so that arrays of other sizes reuse the kernel. */
#ifndef KILN_SCHEDULE_ARITHMETIC_H
#define KILN_SCHEDULE_ARITHMETIC_H

#include "schedule/draft.h"

/* An i32 if every partial sum fits in one, otherwise an i64. */
term *index_value(draft *kernel, const affine *index);
/* The same, for an index that owes nothing to the data's shape, so that all of its numbers are constants. */
term *schedule_value(draft *kernel, const affine *index);
/* 0 <= index < bound. */
term *index_is_within(draft *kernel, const affine *index, int64_t bound);

/* Whether a summand is a constant in the code: its variable is unrolled, and its coefficient no argument. */
bool is_fixed_summand(const draft *kernel, summand tested);
/* The index less its fixed summands. */
const affine *moving_part(draft *kernel, const affine *index);

#endif
