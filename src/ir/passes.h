/* What the passes share. They fail by leaving an arena of the optimiser. */
#ifndef KILN_IR_PASSES_H
#define KILN_IR_PASSES_H

#include "ir/intervals.h"
#include "ir/optimise.h"

/* What a rebuild does, unasked, to the loops of a user's kernel. */
typedef enum { IR_KEEP_LOOPS, IR_UNROLL_SHORT_LOOPS, IR_OVERLAP_TURNS } ir_loop_tuning;

typedef struct ir_optimiser {
    arena *memory, *scratch; /* For the result, and for all that is dropped afterwards. */
    const ir_environment *environment;
    const int *group_size;                     /* The kernel's. */
    const ir_function *linked[IR_OP_COUNT][2]; /* For f32 and f64. */
    ir_function_list sources;                  /* Of the functions that are not inlined... */
    ARENA_LIST(ir_function *) optimised;       /* ...and what has become of each so far. */
    int depth;                                 /* Of the regions and calls being rebuilt. */
    ir_loop_tuning tuning;
    /* If set, it alone decides which calls stay: it gives what to call, or NULL to inline. */
    const ir_function *(*keep_call)(struct ir_optimiser *o, const ir_function *callee);
} ir_optimiser;

/* The library's function for a math op, or NULL if the op stays. */
const ir_function *ir_link_math(ir_optimiser *o, ir_op op, ir_type type);
/* Optimises each function once, into the result's arena. */
ir_function *ir_optimise_once(ir_optimiser *o, const ir_function *source);

/* A copy made through the folding builder, which links, inlines, unrolls, numbers values and simplifies
 * control flow as it goes. Only a copy in the result's arena shares nothing with its source. */
ir_function *ir_rebuild(ir_optimiser *o, arena *into, const ir_function *source);

/* If the regions of an IF, which are not ended yet, have no effects and cost at most `budget`, puts their
 * instructions in its place at the end of the builder's region. */
bool ir_flatten_branch(ir_builder *b, ir_instruction *branch, int budget);

/* Turns each private buffer that is only indexed by constants into values. False if there is none. */
bool ir_promote_buffers(arena *scratch, ir_function *function);

/* Drops the parts of checks, predicates and branches' conditions that are sure to hold. Gives, by id, what is
 * known of each value where it is defined; or NULL, having changed nothing, if its loops defeat it. */
const ir_interval *ir_prove_conditions(arena *scratch, ir_function *function);
/* Does that, and then computes in 32 bits what is known to fit. A rebuild must follow. */
void ir_narrow_integers(arena *scratch, ir_function *function);

/* Also removes the results and carried values that nothing needs, and sets `is_pure`. */
void ir_remove_dead_code(arena *scratch, ir_function *function);

#endif
