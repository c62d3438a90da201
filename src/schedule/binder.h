/* The state that the parts of binding share. */
#ifndef KILN_SCHEDULE_BINDER_H
#define KILN_SCHEDULE_BINDER_H

#include "schedule/traffic.h"

typedef struct {
    draft *kernel;
    algebra *indices; /* The bound ones. */
    term_list live;
    const affine **variables; /* By the id of a logical variable. */
    term **terms;             /* By the id of a logical term. */
    const affine **crosswise_variables;
} binder;

const affine *bind_index(binder *in, const affine *index);

/* digits.c. These fill in `variables` for the axes of the spans. */
void bind_grid(binder *in);
void bind_span(binder *in, span *of, const affine *start, const affine *lane);
const affine *group_start(binder *in, const span *of, const affine *group);

#endif
