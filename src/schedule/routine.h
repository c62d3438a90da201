/* Routines: parallel algorithms, such as scan and sort, written as kernel C templates in kernels/routines/.
 * A routine node is a stage of a plan like any other, so it is cached, explained and freed with the rest, and
 * the pending operands that it reads through hooks are computed inside its kernels. */
#ifndef KILN_SCHEDULE_ROUTINE_H
#define KILN_SCHEDULE_ROUTINE_H

#include "front/front.h"
#include "schedule/frame.h"

/* A routine node being planned. Allocate from `memory`; a failure leaves through it. */
typedef struct {
    arena *memory;
    const device_abilities *abilities;
    const node *value;
    planner *plan;
    stage *into;
} routine_planner;

struct routine {
    /* Adds the launches that fill the node. The result is cached, so it may depend only on the device's
     * abilities, the types and shapes of the node and its operands, and the node's `as.routine`. */
    void (*plan)(routine_planner *planning);
};

/* Where the result goes: dense, aligned, and not initialised. */
static inline place routine_result(const routine_planner *planning) { return planning->value->number; }
/* Aligned, not initialised, and freed once the routine has run. */
place routine_temporary(routine_planner *planning, int64_t bytes);

/* A hook through which a template reads an operand, which it declares as
 *
 *     run_type name(long i0, ..., long last);
 *
 * with a coordinate for each axis of the operand. It gives the `run` elements from last * run on along the
 * last axis, loaded as widely as alignment allows; `run_type` is any scalar or struct with that many scalars,
 * twice as many if complex. Coordinates must not be negative or above 2^20 past their extents. Elements that
 * are out of range touch no memory, and have some value. */
typedef struct {
    const char *name;
    int operand, run;
} routine_input;

/* For an operand whose elements are each read this many times: has an earlier kernel store it if computing it
 * so often would cost more. Call it before adding the launch. */
void expect_rereading(routine_planner *planning, int operand, int64_t times);

/* An argument of the template's function. Numbers are kernel arguments, never constants. */
typedef struct {
    argument_kind kind; /* ARGUMENT_NUMBER, ARGUMENT_READS or ARGUMENT_WRITES. */
    int64_t value;      /* The number, which is passed as a long, or the place. */
} routine_argument;

typedef struct {
    const char *template_name, *function;
    int definition_count;
    const front_definition *definitions;
    int argument_count;
    const routine_argument *arguments;
    int input_count;
    const routine_input *inputs;
    int hook_count; /* Hooks of the routine's own, such as how to combine two elements. */
    const front_hook *hooks;
    int64_t groups;
    int group_size;
    int resident_groups; /* As in ir_function. */
} routine_kernel;

/* Launches run in the order in which they are added, on a grid with one axis. */
void add_routine_launch(routine_planner *planning, const routine_kernel *described);

/* What such a hook does, with a run of 1, for a kernel that is built without a template. */
void build_operand_element(routine_planner *planning, frame *into, int operand, ir_value *const *coordinates,
                           ir_value **parts);

/* For the planner. */
void plan_routine_stage(planner *plan, node *value, stage *into);

#endif
