/* Walks over the graph, none of them recursive. */
#ifndef KILN_GRAPH_WALK_H
#define KILN_GRAPH_WALK_H

#include "base/heap.h"
#include "graph/node.h"

typedef LIST(node *) node_list;

/* Replaces the list's content with the roots and all that they depend on, operands before their users, and
 * sets each node's `number` to its place. It does not look behind an empty array. */
kiln_status list_graph(size_t count, node *const *roots, node_list *ordered);

/* Lowers the node's `weight` and `routine_count` to the exact numbers, and gives the bytes of those routines.
 */
int64_t weigh_exactly(node *value);

#endif
