/* A routine's step as plain C in the library. On a CPU a compiler has nothing to add to a scan or a sort, and
 * this way they are fast at once, and with no compiler. Their operands still fuse: see schedule/tiles.h. */
#ifndef KILN_SCHEDULE_HOST_STEP_H
#define KILN_SCHEDULE_HOST_STEP_H

#include "schedule/routine.h"
#include "schedule/tiles.h"

enum { MOST_HOST_ARRAYS = 5, MOST_HOST_INPUTS = 2, MOST_HOST_NUMBERS = 8 };

static inline bool runs_host_steps(const device_abilities *abilities) {
    return abilities->threads_are_simd_lanes && !abilities->checks_accesses;
}

typedef struct {
    const int64_t *numbers;
    char *arrays[MOST_HOST_ARRAYS];
    tile_source inputs[MOST_HOST_INPUTS];
} host_arguments;

/* It may fail only for lack of memory. What it computes must not depend on the number of threads. */
typedef kiln_status host_function(const host_arguments *given);

typedef struct {
    int operand;
    kiln_dtype dtype; /* What its elements are converted to. */
    int64_t readings; /* About how many times each is read. */
} host_input;

typedef struct {
    const char *name;
    host_function *run;
    int64_t numbers[MOST_HOST_NUMBERS];
    int array_count;
    routine_argument arrays[MOST_HOST_ARRAYS];
    int input_count;
    host_input inputs[MOST_HOST_INPUTS];
} host_routine;

/* In place of `add_routine_launch`. */
void add_host_step(routine_planner *planning, const host_routine *described);

/* ---- For plans ---- */

typedef struct {
    int first_slot, slot_count; /* Of the launch: the kernel's arguments, or else the operand's address. */
    int64_t element_bytes, layer_pitch, row_pitch;
    const ir_function *function; /* The kernel that computes it, if any, until it is compiled. */
    kernel *code;
    uint32_t group_size;
    double group_count;
} planned_input;

typedef struct host_step {
    const char *name;
    host_function *run;
    int64_t numbers[MOST_HOST_NUMBERS];
    int array_count, input_count; /* The arrays have the launch's first slots. */
    planned_input inputs[MOST_HOST_INPUTS];
} host_step;

/* Call it with the graph's lock held. */
kiln_status run_host_step(stream *on, const host_step *step, const uint64_t *slots, int slot_count,
                          const buffer_use *uses, int use_count);

#endif
