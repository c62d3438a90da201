/* What a profile says of a kernel of a plan. */
#ifndef KILN_SCHEDULE_CAPTION_H
#define KILN_SCHEDULE_CAPTION_H

#include "schedule/planner.h"

/* Gives the next launch the stage's formula, such as "sum(a * b) -> float32 (3,)", and the bytes it moves. */
void caption_launch(const request *graph, const stage *of, const launch *step, const buffer_use *uses);

#endif
