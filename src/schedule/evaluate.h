/* Running the graph. Call these inside a public call. */
#ifndef KILN_SCHEDULE_EVALUATE_H
#define KILN_SCHEDULE_EVALUATE_H

#include "graph/node.h"

/* A graph with more pending nodes or routines than this is evaluated when it is handed to the user. */
enum { LARGEST_GRAPH = 512, MOST_ROUTINES = 8 };

/* Starts the work that makes each pending root a dense stored node. Roots must have devices. */
kiln_status evaluate(size_t count, node *const *roots);
/* For an operation that reads its operands twice, on purpose: this reading does not count as a use of them,
 * so the second does not store them. */
kiln_status evaluate_first_pass(node *root);
/* A dense stored node with the value of `x`, which is `x` itself unless that is stored with gaps. */
node *evaluate_densely(node *x);

kiln_status cut_if_too_large(node *value);

/* As kiln_explain. */
kiln_status explain(size_t count, node *const *roots, const char *form, const char *target, text *out);

#endif
