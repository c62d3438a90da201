#include "grad/custom.h"

#include "array/arguments.h"
#include "array/draws.h"
#include "grad/rules.h"
#include "grad/tape.h"

#include <stdio.h>
#include <string.h>

/* An application's settings are the address of one of these. */
typedef struct {
    errand releasing;
    int references;
    kiln_rule rule;
    char name[];
} attached_rule;

static attached_rule *rule_in(const void *settings) { return *(attached_rule *const *)settings; }

static void retain_rule(const void *settings) { rule_in(settings)->references++; }

static void free_rule(errand *own) {
    attached_rule *freed = (attached_rule *)own;
    if (freed->rule.release) freed->rule.release(freed->rule.context);
    free(freed);
}

static void release_rule(const void *settings) {
    if (--rule_in(settings)->references == 0) run_after_calls(&rule_in(settings)->releasing);
}

/* ---- Calling a rule ---- */

typedef struct {
    const attached_rule *attached;
    const application *applied;
    bool is_reverse;
    int given_count, result_count;
    node *const *given_like, *const *results_like;
    kiln_array *inputs[MOST_OPERATION_NODES], *outputs[MOST_OPERATION_NODES], *given[MOST_OPERATION_NODES],
        *results[MOST_OPERATION_NODES];
} rule_run;

static kiln_status refuse_missing_mode(const attached_rule *attached, const char *mode) {
    return refuse(KILN_ERROR_UNSUPPORTED, cause("'%s' has no derivative in %s mode", attached->name, mode),
                  remedy("Give it a %s rule, or use the other mode.", mode));
}

static kiln_status publish_arguments(rule_run *run, node *const *given) {
    const application *applied = run->applied;
    for (int i = 0; i < applied->input_count; i++) run->inputs[i] = publish(applied->inputs[i]);
    for (int i = 0; !run->attached->rule.ignores_outputs && i < applied->output_count; i++)
        run->outputs[i] = publish(applied->outputs[i]);
    for (int i = 0; i < run->given_count; i++)
        run->given[i] = publish(or_zeros(given[i], run->given_like[i]));
    return rule_status();
}

static void hold_values(const application *applied, bool holds) {
    for (int i = 0; i < applied->input_count + applied->output_count; i++) {
        node *value =
            i < applied->input_count ? applied->inputs[i] : applied->outputs[i - applied->input_count];
        if (holds)
            hold_node(value);
        else
            drop_node(value);
    }
}

static kiln_status run_outside_calls(rule_run *run, const bool *is_varied) {
    const kiln_rule *rule = &run->attached->rule;
    kiln_rule_call asked = {(size_t)run->applied->input_count,
                            (size_t)run->applied->output_count,
                            run->inputs,
                            rule->ignores_outputs ? NULL : run->outputs,
                            is_varied,
                            run->given,
                            run->results};
    hold_values(run->applied, true);
    uint64_t checksum = kiln_rng_checksum();
    absence away = leave_calls();
    kiln_status status = (run->is_reverse ? rule->reverse : rule->forward)(&asked, rule->context);
    status = fail_with_users_status(run->attached->name, status, away.failures_before);
    return_to_calls(away);
    /* Whether a rule runs depends on who is differentiating, so its draws are not the program's. */
    reset_draw_checksum(checksum);
    hold_values(run->applied, false);
    return status;
}

static kiln_status read_results(const rule_run *run, node **results) {
    char role[160];
    snprintf(role, sizeof role, "the %s that '%.100s' gives for %s",
             run->is_reverse ? "cotangent" : "tangent", run->attached->name,
             run->is_reverse ? "input" : "output");
    for (int i = 0; i < run->result_count; i++)
        if (run->results[i] && is_kind(run->results_like[i]->dtype, KINDS_FLOATING))
            results[i] = read_derivative(run->results[i], run->results_like[i], role, (size_t)i);
    return rule_status();
}

static kiln_status ask_rule(const application *applied, bool is_reverse, node *const *given,
                            const bool *is_varied, node **results) {
    rule_run run = {rule_in(applied->settings),
                    applied,
                    is_reverse,
                    .given_count = is_reverse ? applied->output_count : applied->input_count,
                    .result_count = is_reverse ? applied->input_count : applied->output_count,
                    .given_like = is_reverse ? applied->outputs : applied->inputs,
                    .results_like = is_reverse ? applied->inputs : applied->outputs};
    kiln_scope scope = run.attached->rule.opens_no_scope ? KILN_NO_SCOPE : kiln_scope_begin();
    kiln_status status = publish_arguments(&run, given);
    if (status == KILN_OK) status = run_outside_calls(&run, is_varied);
    if (status == KILN_OK) status = read_results(&run, results);
    kiln_scope_end(scope);
    for (int i = 0; scope == KILN_NO_SCOPE && i < (int)larger(applied->input_count, applied->output_count);
         i++) {
        kiln_array *owned[] = {run.inputs[i], run.outputs[i], run.given[i], run.results[i]};
        for (size_t k = 0; k < COUNT_OF(owned); k++) kiln_free(owned[k]);
    }
    return status;
}

static kiln_status forward_by_user(const application *applied, node *const *tangents, node **results) {
    if (!rule_in(applied->settings)->rule.forward)
        return refuse_missing_mode(rule_in(applied->settings), "forward");
    bool is_varied[MOST_OPERATION_NODES];
    for (int i = 0; i < applied->input_count; i++) is_varied[i] = tangents[i] != NULL;
    return ask_rule(applied, false, tangents, is_varied, results);
}

static kiln_status reverse_by_user(const application *applied, node *const *cotangents, const bool *is_wanted,
                                   node **results) {
    return ask_rule(applied, true, cotangents, is_wanted, results);
}

static void keep_for_user(const application *applied, const bool *is_wanted, bool *keeps_input,
                          bool *keeps_output) {
    const attached_rule *attached = rule_in(applied->settings);
    if (!attached->rule.reverse) refuse_missing_mode(attached, "reverse");
    keep_inputs(applied, is_wanted, keeps_input, keeps_output);
    for (int i = 0; i < applied->output_count; i++) keeps_output[i] = !attached->rule.ignores_outputs;
}

/* ---- Attaching ---- */

kiln_status check_rule_arrays(size_t input_count, kiln_array *const *inputs, size_t output_count,
                              kiln_array *const *outputs) {
    if (input_count > MOST_OPERATION_NODES || output_count > MOST_OPERATION_NODES)
        return refuse(KILN_ERROR_UNSUPPORTED,
                      cause("there are %zu inputs and %zu outputs, and the most of either is %d", input_count,
                            output_count, MOST_OPERATION_NODES),
                      "Stack some of the arrays, or split the function.");
    if (input_count > 0) TRY(require_pointer(inputs, "inputs"));
    return output_count > 0 ? require_pointer(outputs, "outputs") : KILN_OK;
}

static node *read_as_constant(kiln_array *value) {
    UNRECORDED;
    return node_untagged(as_own_value(read_array(value)));
}

static kiln_status attach(attached_rule *attached, size_t input_count, kiln_array *const *inputs,
                          size_t output_count, kiln_array *const *values, kiln_array **outputs) {
    static const operation by_user = {
        "a rule", .forward = forward_by_user, reverse_by_user, keep_for_user, retain_rule, release_rule};
    TRY(check_rule_arrays(input_count, inputs, output_count, outputs));
    if (output_count > 0) TRY(require_pointer(values, "values"));
    application applied = {&by_user, &attached, sizeof(void *), (int)input_count,
                           .output_count = (int)output_count};
    for (size_t i = 0; i < input_count; i++) applied.inputs[i] = read_array(inputs[i]);
    for (size_t i = 0; i < output_count; i++) applied.outputs[i] = read_as_constant(values[i]);
    TRY(rule_status());
    TRY(record_application(&applied));
    return publish_all(output_count, applied.outputs, outputs);
}

kiln_status kiln_attach_rule(const kiln_rule *given, size_t input_count, kiln_array *const *inputs,
                             size_t output_count, kiln_array *const *values, kiln_array **outputs) {
    PUBLIC_CALL;
    kiln_rule rule;
    if (require_pointer(given, "rule") || copy_options(given, &rule, sizeof rule))
        return fail_results(output_count, outputs);
    const char *name = rule.name ? rule.name : "a rule";
    attached_rule *attached = allocate(sizeof *attached + strlen(name) + 1);
    if (!attached) {
        fail_results(output_count, outputs);
        absence away = leave_calls();
        if (rule.release) rule.release(rule.context);
        return_to_calls(away);
        return KILN_ERROR_MEMORY;
    }
    *attached = (attached_rule){{.run = free_rule}, 1, rule};
    memcpy(attached->name, name, strlen(name) + 1);
    kiln_status status = attach(attached, input_count, inputs, output_count, values, outputs);
    release_rule(&attached);
    return status == KILN_OK ? KILN_OK : fail_results(output_count, outputs);
}
