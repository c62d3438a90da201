/* Value numbering and hoisting, for a builder that always adds at the end of a region. */
#ifndef KILN_IR_NUMBERING_H
#define KILN_IR_NUMBERING_H

#include "ir/build.h"

/* For a function that will have about `value_count` values. */
ir_numbering *ir_begin_numbering(arena *scratch, int value_count);

/* An earlier instruction that does the same as `made` and is visible at the builder's place. Failing that,
 * `made` itself, placed outside every loop that it does not depend on if it is pure. */
ir_instruction *ir_place_once(ir_builder *b, ir_instruction *made);

#endif
