/* From nodes to terms. A node is a function from an index to a value: a view only rewrites the index, and a
 * node that should not be computed in this kernel is marked as stored, and loaded. */
#ifndef KILN_SCHEDULE_EXPAND_H
#define KILN_SCHEDULE_EXPAND_H

#include "schedule/planner.h"

typedef struct {
    node *value;
    variable_set axes; /* Those that it is stored over. */
} draft_output;

typedef struct {
    node *value;
    term *result;
} column_reduction;

typedef struct {
    planner *plan;
    draft *kernel;
    int seed;            /* The number of the node that the kernel grows from. */
    bool is_elementwise; /* It may neither reduce across threads nor store anything on the way. */
    table visits;
    int visit_count;
    ARENA_LIST(draft_output) outputs;
    ARENA_LIST(column_reduction) reductions;
} expansion;

/* An empty draft whose output axes are those of `shape`. */
expansion begin_expansion(planner *plan, int seed, const kiln_shape *shape);
/* Whether the node's axes, those of extent 1 aside, are the output axes. */
bool has_output_shape(const expansion *into, const node *value);
/* The element of such a node. If the planner has it stored and this kernel can, this kernel stores it. */
element expand_output(expansion *into, node *value);

#endif
