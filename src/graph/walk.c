#include "graph/walk.h"

/* While a node is on the stack, its `number` counts the operands that have been entered. */
static void enter(node *value, uint64_t walk, node **stack) {
    if (value->walk == walk) return;
    value->walk = walk;
    value->number = value->size == 0 ? value->operand_count : 0;
    value->next_in_walk = *stack;
    *stack = value;
}

/* The next node whose operands have all been left, or NULL. */
static node *leave_next(uint64_t walk, node **stack) {
    while (*stack && (*stack)->number < (*stack)->operand_count)
        enter(operand_of(*stack, (*stack)->number++), walk, stack);
    node *finished = *stack;
    if (finished) *stack = finished->next_in_walk;
    return finished;
}

kiln_status list_graph(size_t count, node *const *roots, node_list *ordered) {
    uint64_t walk = begin_walk();
    ordered->count = 0;
    for (size_t i = 0; i < count; i++) {
        node *stack = NULL;
        enter(roots[i], walk, &stack);
        for (node *finished; (finished = leave_next(walk, &stack));) {
            finished->number = (int)ordered->count;
            if (!LIST_PUSH(ordered, finished)) return KILN_ERROR_MEMORY;
        }
    }
    return KILN_OK;
}

int64_t weigh_exactly(node *value) {
    uint64_t walk = begin_walk();
    node *stack = NULL;
    int64_t routine_bytes = 0;
    value->weight = value->routine_count = 0;
    enter(value, walk, &stack);
    for (node *finished; (finished = leave_next(walk, &stack));) {
        value->weight += is_pending(finished);
        if (finished->kind != NODE_ROUTINE) continue;
        value->routine_count++;
        routine_bytes = smaller(routine_bytes + node_bytes(finished), INT64_MAX / 2);
    }
    return routine_bytes;
}
