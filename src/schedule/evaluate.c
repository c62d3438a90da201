#include "schedule/evaluate.h"

#include "graph/build.h"
#include "graph/recording.h"
#include "schedule/plan.h"
#include "schedule/request.h"

static kiln_status evaluate_on(device *owner, const node_list *roots, bool counts_as_use) {
    static request graph;
    TRY(prepare_request(&graph, owner, roots->count, roots->items));
    const plan *found;
    TRY(find_plan(&graph, owner, &found));
    for (size_t i = 0; counts_as_use && i < graph.nodes.count; i++) graph.nodes.items[i]->was_computed = true;
    return run_plan(found, &graph, owner);
}

/* A routine writes its own result, so storing a reshape of that would otherwise cost a copy. */
static node *reshaped_routine(const node *root) {
    node *source = root->kind == NODE_VIEW ? operand_of(root, 0) : NULL;
    return source && source->kind == NODE_ROUTINE && source->size == root->size && root->size > 0 &&
                   is_dense(&root->layout)
               ? source
               : NULL;
}

static kiln_status adopt_routine_result(node *root) {
    node *source = reshaped_routine(root);
    if (!source) return KILN_OK;
    TRY(evaluate(1, &source));
    store_node(root, source->as.stored.in, &root->layout);
    return KILN_OK;
}

kiln_status evaluate(size_t count, node *const *roots) {
    static node_list together;
    for (size_t i = 0; i < count; i++) TRY(adopt_routine_result(roots[i]));
    for (size_t first = 0; first < count; first++) {
        if (!is_pending(roots[first])) continue;
        device *owner = roots[first]->owner;
        together.count = 0;
        for (size_t i = first; i < count; i++)
            if (is_pending(roots[i]) && roots[i]->owner == owner && !LIST_PUSH(&together, roots[i]))
                return KILN_ERROR_MEMORY;
        TRY(evaluate_on(owner, &together, true));
    }
    return KILN_OK;
}

kiln_status evaluate_first_pass(node *root) {
    return is_pending(root) ? evaluate_on(root->owner, &(node_list){.items = &root, .count = 1}, false)
                            : KILN_OK;
}

node *evaluate_densely(node *x) {
    if (x && x->kind == NODE_STORED && !is_dense(&x->layout)) x = node_copy(x);
    return x && evaluate(1, &x) == KILN_OK ? x : NULL;
}

/* The weight counts a shared node once for each path to it, so it is only a reason to count properly.
 * A routine's result is always stored, so a kernel that combines many would have them all in memory at once.
 * Storing their combination instead is a gain unless it is larger than they are. */
static kiln_status cut_one(node *value) {
    if (value->weight <= LARGEST_GRAPH && value->routine_count <= MOST_ROUTINES) return KILN_OK;
    int64_t routine_bytes = weigh_exactly(value);
    bool hoards = value->routine_count > MOST_ROUTINES && node_bytes(value) <= routine_bytes;
    return value->weight > LARGEST_GRAPH || hoards ? evaluate(1, &value) : KILN_OK;
}

kiln_status cut_if_too_large(node *value) {
    for (const node_tag *tag = value->tags; tag; tag = tag->next_on_node)
        if (tag->tangent) TRY(cut_if_too_large(tag->tangent));
    return cut_one(value);
}
