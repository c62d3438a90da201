/* Names that let a person recognise a generated kernel in a message or a profiler. */
#ifndef KILN_SCHEDULE_NAMING_H
#define KILN_SCHEDULE_NAMING_H

#include "schedule/draft.h"

/* Its first few distinct operations, such as "multiply_sin_add". */
const char *name_kernel(const draft *kernel);
const char *reduction_word(ir_op op, bool gives_position);

#endif
