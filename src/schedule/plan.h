/* A plan: compiled launches over numbered places, which serve every graph of the same structure. */
#ifndef KILN_SCHEDULE_PLAN_H
#define KILN_SCHEDULE_PLAN_H

#include "schedule/planner.h"

typedef struct {
    arena memory;
    int stage_count;
    stage *stages;
    int64_t *temporary_bytes;
    size_t place_count;
} plan;

/* The caller frees `made->memory`, also after a failure. */
kiln_status make_plan(const request *graph, device *owner, bool has_varying_extents, plan *made);
/* Launches the plan on this graph, and makes the nodes that it computes stored ones. */
kiln_status run_plan(const plan *run, const request *graph, device *owner);

/* plan_cache.c. The plan is valid until the next look-up. */
kiln_status find_plan(const request *graph, device *owner, const plan **found);

#endif
