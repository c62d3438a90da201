/* What threads have in common: values, paths, and the elements that they reach. For a kernel without jumps.
 */
#ifndef KILN_IR_DERIVE_SHARING_H
#define KILN_IR_DERIVE_SHARING_H

#include "ir/derive/deriver.h"

/* The widest set of threads in which a value is the same, in the same turn of the loops around it. */
typedef enum {
    IR_SAME_ALWAYS,
    IR_SAME_IN_GROUP,
    IR_SAME_IN_SUBGROUP,
    IR_SAME_IN_ROW, /* Along axis 0 of a group, where several such rows make up a subgroup. */
    IR_VARIES
} ir_variation;

typedef struct {
    const ir_deriver *d;
    uint8_t *variations; /* By id. */
} ir_sharing;

ir_sharing ir_find_sharing(const ir_deriver *d);
ir_variation ir_variation_of(const ir_sharing *s, const ir_value *value);
/* Returns whether it was less. What depends on the value follows at the next ir_spread_variations. */
bool ir_raise_variation(const ir_sharing *s, const ir_value *value, int64_t variation);
void ir_spread_variations(const ir_sharing *s, const ir_region *body);
/* The condition of an IF, or of a loop's test. */
ir_value *ir_condition_of(const ir_deriver *d, const ir_instruction *construct);

/* Whether the adjoints of an active load should be summed in each subgroup or row, whose lanes read one
 * element. */
bool ir_is_broadcast(const ir_sharing *s, const ir_instruction *at);
/* Whether every lane of a subgroup reaches the instruction, or none. */
bool ir_is_reached_together(const ir_sharing *s, const ir_instruction *at);

/* Whether no element of the buffer is reached by two threads through instructions with this op. */
bool ir_is_unshared(const ir_sharing *s, const ir_buffer *buffer, ir_op op);
/* Whether the buffer has no atomics, and no load from it can see what the kernel stores there. */
bool ir_is_steady(const ir_sharing *s, const ir_buffer *buffer);

#endif
