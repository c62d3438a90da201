#include "graph/operation.h"

#include "graph/build.h"
#include "libs/binding.h"

static kiln_status bind_to_one_device(application *applied) {
    for (int i = 0; i < applied->input_count; i++)
        if (!applied->inputs[i]) return last_status();
    device *owner;
    TRY(find_common_device(applied->input_count, applied->inputs, &owner));
    if (!owner) TRY(current_device(&owner));
    for (int i = 0; i < applied->input_count; i++)
        if (!(applied->inputs[i] = node_on(applied->inputs[i], owner))) return last_status();
    return KILN_OK;
}

kiln_status apply_operation(application *applied) {
    TRY(bind_to_one_device(applied));
    TRY(applied->kind->run(applied));
    for (int i = 0; i < applied->output_count; i++)
        if (!applied->outputs[i]) return last_status();
    return KILN_OK;
}

node *result_of_operation(application *applied) {
    return apply_operation(applied) == KILN_OK ? applied->outputs[0] : NULL;
}

static node *sum_of(node *x, node *y) {
    if (!x || part_count(x->dtype) == 1) return node_binary(IR_ADD, x, y);
    return node_pair(node_binary(IR_ADD, node_part(x, 0), node_part(y, 0)),
                     node_binary(IR_ADD, node_part(x, 1), node_part(y, 1)));
}

kiln_status forward_of_multilinear(const application *applied, node *const *input_tangents,
                                   node **output_tangents) {
    for (int i = 0; i < applied->input_count; i++) {
        if (!input_tangents[i]) continue;
        application varied = *applied;
        varied.inputs[i] = input_tangents[i];
        node *term = result_of_operation(&varied);
        *output_tangents = *output_tangents ? sum_of(*output_tangents, term) : term;
        if (!*output_tangents) return last_status();
    }
    return KILN_OK;
}

/* OpenBLAS stops its threads before a fork, which must not happen while a call is using them. */
static void guard_new_libraries(void) {
    static int guarded_count;
    if (guarded_count != count_bound_libraries()) guard_against_fork();
    guarded_count = count_bound_libraries();
}

kiln_status call_library_on(const library_call *call, node *const *read, node *const *written) {
    guard_new_libraries();
    buffer_use uses[4 * MOST_OPERATION_NODES];
    int count = 0;
    for (node *const *each = read; *each; each++)
        uses[count++] = (buffer_use){(*each)->as.stored.in->memory, false};
    for (node *const *each = written; *each; each++)
        uses[count++] = (buffer_use){(*each)->as.stored.in->memory, true};
    return call_library(current_stream(written[0]->owner), call, uses, count);
}
