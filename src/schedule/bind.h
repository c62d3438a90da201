/* Rewriting a mapped draft's terms over thread, group, loop and unrolled variables. */
#ifndef KILN_SCHEDULE_BIND_H
#define KILN_SCHEDULE_BIND_H

#include "schedule/draft.h"

void bind_draft(draft *kernel);

/* For a draft whose spans have no lanes, and whose group digits are values that a routine supplies. Fills
 * `given` with the variable of each span. */
void bind_given_spans(draft *kernel, variable **given);

#endif
