/* Sharing a draft's axes out among groups, threads, loops and unrolled code. */
#ifndef KILN_SCHEDULE_MAPPING_H
#define KILN_SCHEDULE_MAPPING_H

#include "schedule/draft.h"

/* Fills `grid`, and the digits of every span. If the columns end up with more than one group, the kernel must
 * be split, which `can_split` allows. */
void map_draft(draft *kernel, bool can_split);
/* Only the private loops, for a draft whose other axes are supplied by a routine. */
void map_private_loops(draft *kernel);

/* Whether one reduction across the columns must finish before some other work along them can start. */
bool has_several_stages(const draft *kernel);

const char *describe_mapping(const draft *kernel);

#endif
