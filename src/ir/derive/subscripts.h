/* An index as a sum of subscripts times strides, and each subscript as a sum of thread ids and other values.
 */
#ifndef KILN_IR_DERIVE_SUBSCRIPTS_H
#define KILN_IR_DERIVE_SUBSCRIPTS_H

#include "ir/derive/sharing.h"

typedef struct {
    const ir_value *stride;     /* A parameter. NULL if the subscript is the whole index, with its offset. */
    int64_t local[3], group[3]; /* The coefficients of the ids. */
    ir_sum rest;
} ir_subscript;

typedef struct {
    int count;
    bool moves_within_element; /* By more than the access's own offset. */
    ir_subscript along[KILN_MAX_RANK];
} ir_subscripts;

/* False if the index is too involved. */
bool ir_find_subscripts(const ir_deriver *d, const ir_instruction *access, ir_subscripts *found);
/* NULL if it has no term in that stride. */
const ir_subscript *ir_subscript_along(const ir_subscripts *all, const ir_value *stride);
/* Whether two subscripts differ by a constant, which it then gives. `y` may be NULL. */
bool ir_find_distance(const ir_subscript *x, const ir_subscript *y, int64_t *distance);
/* The coefficient of the thread's id in the grid along an axis, if no other id is in the subscript. Else 0.
 */
int64_t ir_coefficient_of_thread(const ir_function *kernel, const ir_subscript *subscript, int axis);

/* For two accesses to shared or private memory: false if they keep to different members of its structs. */
bool ir_may_meet(const ir_deriver *d, const ir_instruction *first, const ir_instruction *second);

#endif
