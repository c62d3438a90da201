#include "nn/softmax.h"

#include "graph/operation.h"
#include "kiln/nn.h"
#include "nn/inputs.h"

#include <math.h>

typedef struct {
    int axis;
    softmax_form form;
} softmax_settings;

static node *along_rows(ir_op op, node *x, const application *applied) {
    const softmax_settings *settings = applied->settings;
    return reduce_with(op, x, (reduced_axes){1u << settings->axis, .keep = true});
}

static softmax_form form_of(const application *applied) {
    return ((const softmax_settings *)applied->settings)->form;
}

static node *replaced(node *x, double old, double new) {
    return node_select(equal(x, constant_like(x, old)), constant_like(x, new), x);
}

static kiln_status run_softmax(application *applied) {
    node *x = applied->inputs[0], *greatest = along_rows(IR_MAXIMUM, x, applied);
    bool is_masked = form_of(applied) == SOFTMAX_MASKED;
    node *shifted = subtract(x, is_masked ? replaced(greatest, -INFINITY, 0) : greatest);
    node *powers = elementary(IR_EXP, shifted), *total = along_rows(IR_ADD, powers, applied);
    applied->outputs[0] = form_of(applied) == SOFTMAX_LOGARITHM
                              ? subtract(shifted, elementary(IR_LOG, total))
                              : divide(powers, is_masked ? replaced(total, 0, 1) : total);
    return KILN_OK;
}

static kiln_status forward_softmax(const application *applied, node *const *input_tangents,
                                   node **output_tangents) {
    bool is_logarithm = form_of(applied) == SOFTMAX_LOGARITHM;
    node *shares = is_logarithm ? elementary(IR_EXP, applied->outputs[0]) : applied->outputs[0];
    node *centred = subtract(*input_tangents, along_rows(IR_ADD, multiply(shares, *input_tangents), applied));
    *output_tangents = is_logarithm ? centred : multiply(shares, centred);
    return *output_tangents ? KILN_OK : last_status();
}

static kiln_status reverse_softmax(const application *applied, node *const *output_cotangents,
                                   const bool *is_wanted, node **input_cotangents) {
    (void)is_wanted;
    /* The Jacobian of the softmax itself is symmetric. */
    if (form_of(applied) != SOFTMAX_LOGARITHM)
        return forward_softmax(applied, output_cotangents, input_cotangents);
    node *total = along_rows(IR_ADD, *output_cotangents, applied);
    *input_cotangents =
        subtract(*output_cotangents, multiply(elementary(IR_EXP, applied->outputs[0]), total));
    return *input_cotangents ? KILN_OK : last_status();
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is that of `choose_kept`. */
static void keep_output(const application *applied, const bool *is_wanted, bool *keeps_input,
                        bool *keeps_output) {
    (void)applied, (void)is_wanted, (void)keeps_input;
    *keeps_output = true;
}

node *softmax(node *x, int axis, softmax_form form) {
    static const operation kind = {"nn.softmax", .run = run_softmax, forward_softmax, reverse_softmax,
                                   keep_output};
    if (!x || x->size == 0) return x;
    softmax_settings settings = {axis, form};
    return result_of_operation(&(application){&kind, &settings, sizeof settings, 1, 1, .inputs = {x}});
}

static node *softmax_of_array(kiln_array *array, int axis, softmax_form form) {
    node *x;
    if (read_layer_inputs(1, 1, &array, &x) || resolve_axis(axis, rank_of(x), &axis)) return NULL;
    return node_cast(softmax(widened(x), axis, form), x->dtype);
}

kiln_array *kiln_nn_softmax(kiln_array *x, int axis) {
    PUBLIC_CALL;
    return publish(softmax_of_array(x, axis, SOFTMAX_PLAIN));
}

kiln_array *kiln_nn_log_softmax(kiln_array *x, int axis) {
    PUBLIC_CALL;
    return publish(softmax_of_array(x, axis, SOFTMAX_LOGARITHM));
}
