/* The state that the parts of expansion share: a node being computed at an index. */
#ifndef KILN_SCHEDULE_VISIT_H
#define KILN_SCHEDULE_VISIT_H

#include "schedule/expand.h"

typedef struct visit {
    table_entry entry;
    node *value;
    const affine **at; /* One for each axis. */
    term *guard;       /* Where it is false the index may be out of range, and the result is not used. */

    struct visit *waiting; /* The visit that needs this one, while both are under way. */
    struct visit **operands;
    int operands_done;
    bool is_done, is_output;
    element result;

    term *inside;    /* Of an overlay or gather: where its last operand is read. */
    axis_list folds; /* Of a reduction: its axes. */
    span *over;
} visit;

static inline term_set *terms_of(const expansion *in) { return &in->kernel->logical; }
static inline algebra *indices_of(const expansion *in) { return &in->kernel->logical.indices; }

/* The free variables that the visit's index and guard depend on. */
variable_set visit_dependence(const visit *of);

/* ---- reindex.c: the index at which a node reads an operand. Each fills `at`. ---- */

const affine *strided_position(expansion *in, const layout *strides, int rank, const affine *const *at);
void broadcast_index(expansion *in, const visit *user, const node *operand, const affine **at);
void view_index(expansion *in, const visit *view, const affine **at);
/* These also set `inside`. */
void patch_index(expansion *in, visit *overlay, const affine **at);
void gather_index(expansion *in, visit *gather, const affine **at);
void reduce_index(expansion *in, const visit *reduce, const affine **at);

/* ---- fold_axes.c ---- */

/* Sets the `folds` and `over` of a reduction. False if it does not belong in this kernel. */
bool choose_fold_axes(expansion *in, visit *reduce);

/* ---- compute.c ---- */

/* The node's element, from those of its operands. */
element compute_element(expansion *in, visit *of);
element load_element(expansion *in, const visit *of);
void store_element(expansion *in, const visit *of);

#endif
