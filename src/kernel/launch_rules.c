/* A call of any variant is an operation: its inputs are the variant's arrays, and its outputs those that are
 * results. The rules of each are calls of other variants, so derivatives nest to any order. */
#include "kernel/launch_rules.h"

#include "array/formulas.h"
#include "graph/recording.h"
#include "kernel/variant_call.h"
#include "schedule/evaluate.h"
#include "schedule/write.h"

#include <string.h>

/* A node for each array of a variant. NULL is a derivative of zero. */
typedef struct {
    node *of[MOST_OPERATION_NODES];
} array_nodes;

typedef struct {
    bool has[MOST_OPERATION_NODES];
} array_set;

static const operation variant_operation;

static array_set present_in(const array_nodes *nodes) {
    array_set set;
    for (int i = 0; i < MOST_OPERATION_NODES; i++) set.has[i] = nodes->of[i] != NULL;
    return set;
}

static array_set results_of(const kernel_variant *variant) {
    array_set set = {0};
    for (int i = 0; i < variant->array_count; i++) set.has[i] = variant->arrays[i].is_result;
    return set;
}

static array_nodes from_inputs(const application *applied, node *const *by_input) {
    array_nodes nodes = {0};
    for (int i = 0; i < applied->input_count; i++) nodes.of[i] = by_input[i];
    return nodes;
}

static array_nodes from_outputs(const kernel_variant *variant, node *const *by_output) {
    array_nodes nodes = {0};
    for (int i = 0; i < variant->array_count; i++)
        if (variant->arrays[i].is_result) nodes.of[i] = *by_output++;
    return nodes;
}

static void to_outputs(const kernel_variant *variant, const array_nodes *nodes, node **by_output) {
    for (int i = 0; i < variant->array_count; i++)
        if (variant->arrays[i].is_result) *by_output++ = nodes->of[i];
}

static application application_of(const operation *kind, const variant_call *request,
                                  const array_nodes *inputs) {
    const kernel_variant *variant = request->variant;
    application applied = {kind, request, request->bytes, .input_count = variant->array_count};
    for (int i = 0; i < variant->array_count; i++) {
        applied.inputs[i] = inputs->of[i];
        applied.output_count += variant->arrays[i].is_result;
    }
    return applied;
}

/* ---- One derivative ---- */

/* A writable array has shadows even if neither end has a derivative, as values may pass through it. */
static kiln_status derive(const variant_call *of, ir_mode mode, const array_set *inputs,
                          const array_set *outputs, variant_call *derived) {
    derivation how = {mode, .width = 1};
    for (int i = 0; i < of->variant->array_count; i++) {
        const variant_array *array = &of->variant->arrays[i];
        if (is_kind(array->dtype, KINDS_FLOATING) && (inputs->has[i] || array->is_writable))
            how.roles[i] = IR_ROLE_SHADOWED | (inputs->has[i] ? IR_ROLE_INPUT : 0) |
                           (outputs->has[i] ? IR_ROLE_OUTPUT : 0);
    }
    TRY(derive_call(of, &how, derived));
    if (derived->variant->array_count <= MOST_OPERATION_NODES) return KILN_OK;
    return refuse(KILN_ERROR_UNSUPPORTED,
                  cause("this derivative of '%s' takes %d arrays with their shadows, and the limit is %d",
                        of->variant->launched->signature.name, derived->variant->array_count,
                        MOST_OPERATION_NODES),
                  "Gather arrays into larger ones, or split the kernel.");
}

/* Moves what is given for arrays to the places of their shadows. `fill` gives the other shadows zeros. */
static kiln_status put_in_shadows(const kernel_variant *derived, const array_nodes *given,
                                  const array_nodes *fill, array_nodes *to) {
    for (int i = 0; i < derived->parent->array_count; i++) {
        int shadow = derived->arrays[i].first_shadow;
        if (!shadow || (!given->of[i] && !fill)) continue;
        to->of[shadow] =
            node_cast(given->of[i] ? given->of[i] : node_zeros(fill->of[i]), derived->arrays[shadow].dtype);
        if (!to->of[shadow]) return last_status();
    }
    return KILN_OK;
}

/* Adds what is in the places of shadows to the places of their arrays. */
static kiln_status add_from_shadows(const kernel_variant *derived, const array_nodes *from,
                                    array_nodes *sums) {
    for (int i = 0; i < derived->parent->array_count; i++) {
        int shadow = derived->arrays[i].first_shadow;
        if (!shadow || !from->of[shadow]) continue;
        node *term = node_cast(from->of[shadow], derived->arrays[i].dtype);
        if (!(sums->of[i] = sums->of[i] ? add(sums->of[i], term) : term)) return last_status();
    }
    return KILN_OK;
}

static bool is_empty(const array_set *set) { return !memchr(set->has, true, sizeof set->has); }

/* Adds to `sums` the tangents of the `wanted` results, given the seeds as tangents of the inputs; or in
 * reverse, the cotangents of the `wanted` inputs, given the seeds as those of the results. */
static kiln_status add_derivative(const variant_call *of, ir_mode mode, const array_nodes *values,
                                  const array_nodes *seeds, const array_set *wanted, array_nodes *sums) {
    array_set seeded = present_in(seeds);
    if (is_empty(&seeded) || is_empty(wanted)) return KILN_OK;
    variant_call derived;
    TRY(derive(of, mode, mode == IR_FORWARD ? &seeded : wanted, mode == IR_FORWARD ? wanted : &seeded,
               &derived));
    array_nodes nodes = *values;
    TRY(put_in_shadows(derived.variant, seeds, values, &nodes));
    application applied = application_of(&variant_operation, &derived, &nodes);
    if (!applied.output_count) return KILN_OK;
    TRY(apply_operation(&applied));
    nodes = from_outputs(derived.variant, applied.outputs);
    return add_from_shadows(derived.variant, &nodes, sums);
}

/* ---- Second derivatives. A reverse variant gives J(x)^T w, and the gradient of <w, J(x) v> is the reverse
 * of a forward variant, so no kernel with a tape is ever differentiated. ---- */

typedef struct {
    variant_call original;
    array_nodes values, seeds; /* x and w */
    array_set seeded, wanted;
} pull_back;

/* What is in the places of the shadows whose arrays have this role. */
static kiln_status take_from_shadows(const kernel_variant *derived, const array_nodes *from, unsigned role,
                                     array_nodes *taken) {
    *taken = (array_nodes){0};
    TRY(add_from_shadows(derived, from, taken));
    for (int i = 0; i < derived->parent->array_count; i++)
        if (!(derived->how.roles[i] & role)) taken->of[i] = NULL;
    return KILN_OK;
}

static kiln_status describe_pull_back(const application *applied, pull_back *p) {
    const variant_call *request = applied->settings;
    const kernel_variant *variant = request->variant;
    memcpy(&p->original, request, request->bytes);
    p->original.variant = variant->parent;
    p->values = from_inputs(applied, applied->inputs);
    TRY(take_from_shadows(variant, &p->values, IR_ROLE_OUTPUT, &p->seeds));
    p->seeded = present_in(&p->seeds);
    for (int i = 0; i < MOST_OPERATION_NODES; i++) p->wanted.has[i] = variant->how.roles[i] & IR_ROLE_INPUT;
    return KILN_OK;
}

static kiln_status add_curvature(const pull_back *p, const array_nodes *along, const array_set *wanted,
                                 array_nodes *sums) {
    array_set varied = present_in(along);
    if (is_empty(&varied)) return KILN_OK;
    variant_call tangent;
    array_nodes values = p->values, seeds = {0};
    TRY(derive(&p->original, IR_FORWARD, &varied, &p->seeded, &tangent));
    TRY(put_in_shadows(tangent.variant, along, &p->values, &values));
    TRY(put_in_shadows(tangent.variant, &p->seeds, NULL, &seeds));
    return add_derivative(&tangent, IR_REVERSE, &values, &seeds, wanted, sums);
}

static kiln_status forward_of_reverse(const application *applied, array_nodes tangents,
                                      array_nodes *results) {
    const kernel_variant *variant = ((const variant_call *)applied->settings)->variant;
    pull_back p;
    array_nodes of_seeds, sums = {0};
    TRY(describe_pull_back(applied, &p));
    TRY(take_from_shadows(variant, &tangents, IR_ROLE_OUTPUT, &of_seeds));
    for (int i = variant->parent->array_count; i < variant->array_count; i++) tangents.of[i] = NULL;
    TRY(add_derivative(&p.original, IR_REVERSE, &p.values, &of_seeds, &p.wanted, &sums));
    TRY(add_curvature(&p, &tangents, &p.wanted, &sums));
    return put_in_shadows(variant, &sums, NULL, results);
}

static kiln_status reverse_of_reverse(const application *applied, const array_nodes *cotangents,
                                      array_set wanted, array_nodes *results) {
    const kernel_variant *variant = ((const variant_call *)applied->settings)->variant;
    pull_back p;
    array_nodes along, of_seeds = {0};
    TRY(describe_pull_back(applied, &p));
    TRY(take_from_shadows(variant, cotangents, IR_ROLE_INPUT, &along));
    array_set wanted_seeds = p.seeded;
    for (int i = 0; i < variant->parent->array_count; i++)
        wanted_seeds.has[i] &= wanted.has[variant->arrays[i].first_shadow];
    for (int i = variant->parent->array_count; i < variant->array_count; i++) wanted.has[i] = false;
    TRY(add_derivative(&p.original, IR_FORWARD, &p.values, &along, &wanted_seeds, &of_seeds));
    TRY(add_curvature(&p, &along, &wanted, results));
    return put_in_shadows(variant, &of_seeds, NULL, results);
}

/* ---- The operations ---- */

static kiln_status forward_rule(const application *applied, node *const *input_tangents,
                                node **output_tangents) {
    const variant_call *request = applied->settings;
    array_nodes values = from_inputs(applied, applied->inputs),
                tangents = from_inputs(applied, input_tangents);
    array_nodes results = {0};
    array_set wanted = results_of(request->variant);
    TRY(is_reverse(request->variant)
            ? forward_of_reverse(applied, tangents, &results)
            : add_derivative(request, IR_FORWARD, &values, &tangents, &wanted, &results));
    to_outputs(request->variant, &results, output_tangents);
    return KILN_OK;
}

static array_set as_set(const application *applied, const bool *by_input) {
    array_set set = {0};
    memcpy(set.has, by_input, (size_t)applied->input_count * sizeof *by_input);
    return set;
}

static kiln_status reverse_rule(const application *applied, node *const *output_cotangents,
                                const bool *is_wanted, node **input_cotangents) {
    const variant_call *request = applied->settings;
    array_nodes values = from_inputs(applied, applied->inputs), results = {0};
    array_nodes cotangents = from_outputs(request->variant, output_cotangents);
    array_set wanted = as_set(applied, is_wanted);
    TRY(is_reverse(request->variant)
            ? reverse_of_reverse(applied, &cotangents, wanted, &results)
            : add_derivative(request, IR_REVERSE, &values, &cotangents, &wanted, &results));
    for (int i = 0; i < applied->input_count; i++) input_cotangents[i] = results.of[i];
    return KILN_OK;
}

/* What the adjoint reads when every result has a cotangent. If there is no such adjoint, the failure waits
 * for the backward pass, which may need less. */
static void keep_what_is_read(const application *applied, const bool *is_wanted, bool *keeps_input,
                              bool *keeps_output) {
    memset(keeps_output, false, (size_t)applied->output_count * sizeof *keeps_output);
    const variant_call *request = applied->settings;
    array_set wanted = as_set(applied, is_wanted), results = results_of(request->variant);
    variant_call derived;
    uint8_t uses[TAPE_ARRAY + 1];
    error_checkpoint before;
    set_error_checkpoint(&before);
    if (is_reverse(request->variant) || derive(request, IR_REVERSE, &wanted, &results, &derived) ||
        find_array_uses(&derived, uses)) {
        return_to_error_checkpoint(&before);
        memset(uses, IR_IS_READ, sizeof uses);
    }
    for (int i = 0; i < applied->input_count; i++) keeps_input[i] = uses[i];
}

static kiln_status run_derived(application *applied) {
    const variant_call *request = applied->settings;
    call_array arrays[MOST_OPERATION_NODES];
    array_nodes results = {0};
    for (int i = 0; i < applied->input_count; i++) arrays[i] = (call_array){.value = applied->inputs[i]};
    TRY(run_variant(request, arrays));
    for (int i = 0; i < applied->input_count; i++) results.of[i] = arrays[i].value;
    to_outputs(request->variant, &results, applied->outputs);
    return KILN_OK;
}

static const operation variant_operation = {"the derivative of a kernel", run_derived, forward_rule,
                                            reverse_rule, .choose_kept = keep_what_is_read};

/* Only `run` looks behind the call, so a tape need not copy the rest. */
typedef struct {
    variant_call request;
    bound_launch *launch;
} plain_call;

static kiln_status run_plain(application *applied) {
    const plain_call *plain = applied->settings;
    const kernel_variant *variant = plain->request.variant;
    array_nodes stored = {0};
    for (int i = 0; i < variant->array_count; i++) {
        bound_argument *array = &plain->launch->bound.arguments[variant->arrays[i].parameter];
        node *value = variant->arrays[i].is_writable ? node_copy(applied->inputs[i]) : applied->inputs[i];
        if (!(array->stored = stored.of[i] = evaluate_densely(value))) return last_status();
        array->where = array->stored->layout;
    }
    to_outputs(variant, &stored, applied->outputs);
    return start_launch(plain->launch);
}

static const operation launch_operation = {"kiln_launch", run_plain, forward_rule, reverse_rule,
                                           .choose_kept = keep_what_is_read};

bool is_launch_differentiated(const binding *bound) {
    for (int i = 0; i < bound->signature->parameter_count; i++)
        if (is_array(bound, i) && is_differentiated(bound->arguments[i].view->of->value)) return true;
    return false;
}

kiln_status record_launch(bound_launch *launch) {
    plain_call plain;
    plain.launch = launch;
    TRY(refuse_overlaps(&launch->bound));
    TRY(describe_call(launch, &plain.request));
    const kernel_variant *variant = plain.request.variant;
    array_nodes values = {0};
    for (int i = 0; i < variant->array_count; i++)
        values.of[i] = read_bound_array(&launch->bound.arguments[variant->arrays[i].parameter]);
    application applied = application_of(&launch_operation, &plain.request, &values);
    TRY(apply_operation(&applied));
    values = from_outputs(variant, applied.outputs);
    for (int i = 0; i < variant->array_count; i++) {
        const array_view *view = launch->bound.arguments[variant->arrays[i].parameter].view;
        if (!values.of[i]) continue;
        node *result = node_reshape(values.of[i], &view->view.shape);
        TRY(result ? write_region(&view->of->value, &view->view, result) : last_status());
    }
    return KILN_OK;
}
