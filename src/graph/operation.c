#include "graph/operation.h"

#include "graph/build.h"
#include "graph/recording.h"
#include "libs/binding.h"

#include <string.h>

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

static kiln_status run(application *applied) {
    TRY(applied->kind->run(applied));
    for (int i = 0; i < applied->output_count; i++)
        if (!applied->outputs[i]) return last_status();
    return KILN_OK;
}

static kiln_status run_unrecorded(application *applied) {
    UNRECORDED;
    return run(applied);
}

/* The inputs are held, so that nothing that it writes changes them before the rules have read them. */
static kiln_status run_and_record(application *applied) {
    node *inputs[MOST_OPERATION_NODES];
    int count = applied->input_count;
    for (int i = 0; i < count; i++) inputs[i] = hold_node(applied->inputs[i]);
    kiln_status status = run_unrecorded(applied);
    memcpy(applied->inputs, inputs, (size_t)count * sizeof(node *));
    if (status == KILN_OK) status = record_application(applied);
    for (int i = 0; i < count; i++) drop_node(inputs[i]);
    return status;
}

kiln_status apply_operation(application *applied) {
    TRY(bind_to_one_device(applied));
    return is_any_differentiated(applied->input_count, applied->inputs) ? run_and_record(applied)
                                                                        : run(applied);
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

/* NOLINTBEGIN(readability-non-const-parameter): these have the type of `choose_kept`. */
void keep_nothing(const application *applied, const bool *is_wanted, bool *keeps_input, bool *keeps_output) {
    (void)applied, (void)is_wanted, (void)keeps_input, (void)keeps_output;
}

void keep_inputs(const application *applied, const bool *is_wanted, bool *keeps_input, bool *keeps_output) {
    (void)is_wanted, (void)keeps_output;
    for (int i = 0; i < applied->input_count; i++) keeps_input[i] = true;
}

void keep_other_inputs(const application *applied, const bool *is_wanted, bool *keeps_input,
                       bool *keeps_output) {
    (void)keeps_output;
    for (int i = 0; i < applied->input_count; i++)
        for (int other = 0; other < applied->input_count; other++)
            keeps_input[other] |= is_wanted[i] && other != i;
}
/* NOLINTEND(readability-non-const-parameter) */

/* OpenBLAS stops its threads before a fork, which must not happen while a call is using them. */
static void guard_new_libraries(void) {
    static int guarded_count;
    if (guarded_count != count_bound_libraries()) guard_against_fork();
    guarded_count = count_bound_libraries();
}

kiln_status call_library_on(const library_call *call, node *const *read, node *const *written) {
    guard_new_libraries();
    buffer_use uses[2 * MOST_OPERATION_NODES];
    int count = 0;
    for (node *const *each = read; *each; each++) {
        if (is_differentiated(*each)) return refuse_to_differentiate("a library call that it makes");
        uses[count++] = (buffer_use){(*each)->as.stored.in->memory, false};
    }
    for (node *const *each = written; *each; each++)
        uses[count++] = (buffer_use){(*each)->as.stored.in->memory, true};
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): something is always written. */
    return call_library(current_stream(written[0]->owner), call, uses, count);
}
