/* Short counted loops, whose turns are worth running several at a time, so that their loads overlap. */
#ifndef KILN_IR_COUNTED_LOOPS_H
#define KILN_IR_COUNTED_LOOPS_H

#include "ir/edit.h"

/* Its only exit is `test`, which never leaves while the counter is below `limit`. Nothing before the test has
 * an effect, and the limit and the step come from outside the loop. */
typedef struct {
    const ir_instruction *test;
    int counter; /* Its place among the carried values. */
    const ir_value *limit, *step;
} ir_counted_loop;

bool ir_is_short_counted_loop(const ir_instruction *loop, ir_counted_loop *found);

/* While a counter is below this, it has `turns` more before it reaches `limit`, and does not wrap. */
ir_value *ir_limit_for_turns(ir_builder *b, ir_value *limit, ir_value *step, int turns);

#endif
