/* The values that an integer may take, and sums of integers with constant coefficients. */
#ifndef KILN_IR_INTERVALS_H
#define KILN_IR_INTERVALS_H

#include "ir/edit.h"

/* Both ends belong to it. A u64 is read as an i64, so it is only ordered where `low` is not negative. */
typedef struct {
    int64_t low, high;
} ir_interval;

ir_interval ir_interval_of_type(ir_type type);
static inline bool ir_is_within(ir_interval inner, ir_interval outer) {
    return inner.low >= outer.low && inner.high <= outer.high;
}
static inline ir_interval ir_cover(ir_interval x, ir_interval y) {
    return (ir_interval){smaller(x.low, y.low), larger(x.high, y.high)};
}

/* Of an arithmetic op on integers of `type`. False if it may wrap, or nothing is known. */
bool ir_apply_to_intervals(ir_op op, ir_type type, ir_interval x, ir_interval y, ir_interval *result);

enum { IR_MOST_TERMS = 6 };

/* In true integers, which never wrap. */
typedef struct {
    int64_t constant;
    int count;
    struct ir_term {
        const ir_value *value;
        int64_t coefficient;
    } terms[IR_MOST_TERMS];
} ir_sum;

/* Each is false, and spoils the sum, if it grows too long or too large. */
bool ir_add_term(ir_sum *to, const ir_value *value, int64_t coefficient);
bool ir_subtract_sum(ir_sum *from, const ir_sum *taken);

#endif
