/* Convolution and its transpose: their arguments, and the operation that both are. */
#include "nn/convolution.h"

#include "graph/operation.h"
#include "kiln/nn.h"
#include "nn/inputs.h"

#include <inttypes.h>

kiln_shape shape_in_convolution(const convolution *of, convolution_role role) {
    kiln_shape shape = {2 + of->sliding.rank,
                        {role == CONVOLUTION_WEIGHT ? of->filters : of->batch,
                         role == CONVOLUTION_OUTPUT
                             ? of->filters
                             : of->channels / (role == CONVOLUTION_WEIGHT ? of->groups : 1)}};
    for (int i = 0; i < of->sliding.rank; i++) {
        const window_axis *axis = &of->sliding.axes[i];
        shape.extents[2 + i] = (int64_t[]){axis->input, axis->taps, axis->output}[role];
    }
    return shape;
}

/* The operation's inputs are the two arrays that it does not compute, in the order of their roles. */
static convolution_role role_of_input(const convolution *of, int input) {
    return input + (input >= of->computed);
}

static kiln_status run_convolution(application *applied) {
    const convolution *of = applied->settings;
    node *arrays[CONVOLUTION_ROLES] = {0}, *like = applied->inputs[0], **result = applied->outputs;
    for (int i = 0; i < 2; i++) arrays[role_of_input(of, i)] = applied->inputs[i];
    kiln_shape shape = shape_in_convolution(of, of->computed);
    TRY(check_shape(&shape));
    if (like->size == 0 || applied->inputs[1]->size == 0 || shape_size(&shape) == 0)
        *result = node_on(node_broadcast(constant_like(like, 0), &shape), like->owner);
    else if (!convolve_by_library(of, arrays, result))
        *result = own_convolution(of, arrays);
    return KILN_OK;
}

static node *convolve(convolution of, convolution_role computed, node *const *arrays);

/* The sum of output * convolution(input, weight) is linear in all three, and each computation is its gradient
 * in one. So a cotangent takes the place of what was computed, and the adjoints are the other two
 * computations. */
static kiln_status reverse_convolution(const application *applied, node *const *output_cotangents,
                                       const bool *is_wanted, node **input_cotangents) {
    const convolution *of = applied->settings;
    node *arrays[CONVOLUTION_ROLES];
    arrays[of->computed] = output_cotangents[0];
    for (int i = 0; i < 2; i++) arrays[role_of_input(of, i)] = applied->inputs[i];
    for (int i = 0; i < 2; i++)
        if (is_wanted[i] && !(input_cotangents[i] = convolve(*of, role_of_input(of, i), arrays)))
            return last_status();
    return KILN_OK;
}

static node *convolve(convolution of, convolution_role computed, node *const *arrays) {
    static const operation kind = {"nn.conv", .run = run_convolution, forward_of_multilinear,
                                   reverse_convolution};
    of.computed = computed;
    return result_of_operation(
        &(application){&kind, &of, sizeof of, 2, 1,
                       .inputs = {arrays[role_of_input(&of, 0)], arrays[role_of_input(&of, 1)]}});
}

/* ---- Arguments ---- */

typedef struct {
    node *x, *weight, *bias;
    kiln_nn_conv_options options;
    convolution of;
} layer;

static kiln_status refuse_shapes(const layer *given, const char *reason, const char *advice) {
    return refuse(KILN_ERROR_SHAPE,
                  cause("an input of shape %s and a weight of shape %s do not fit, with groups=%" PRId64
                        ": %s",
                        show_shape(shape_of(given->x)).text, show_shape(shape_of(given->weight)).text,
                        given->of.groups, reason),
                  advice);
}

/* Sets all of the convolution but the extents of its input and output. */
static kiln_status read_layer(kiln_array *const *arrays, const kiln_nn_conv_options *given, layer *made) {
    node *values[3];
    TRY(read_layer_inputs(3, 2, arrays, values));
    *made = (layer){.x = values[0], .weight = values[1], .bias = values[2]};
    const kiln_nn_conv_options *options = &made->options;
    TRY(copy_options(given, &made->options, sizeof made->options));
    convolution *of = &made->of;
    of->groups = options->groups ? options->groups : 1;
    TRY(check_setting("the number of groups", of->groups, 1));
    int rank = rank_of(made->weight) - 2;
    if (rank < 1 || rank > MOST_SPATIAL_AXES || rank_of(made->x) != rank + 2)
        return refuse_shapes(
            made, "both need the same 3, 4 or 5 dimensions",
            "Give each two leading axes and then 1 to 3 spatial ones. One sample needs a batch "
            "axis of extent 1.");
    of->batch = extent_of(made->x, 0);
    of->filters = extent_of(made->weight, 0);
    if (of->filters % of->groups != 0 ||
        __builtin_mul_overflow(extent_of(made->weight, 1), of->groups, &of->channels))
        return refuse_shapes(made, "the groups do not divide the weight's first extent",
                             "Give each group the same number of filters.");
    of->sliding.rank = rank;
    for (int i = 0; i < rank; i++) {
        of->sliding.axes[i] = (window_axis){.taps = extent_of(made->weight, 2 + i),
                                            .stride = options->stride[i] ? options->stride[i] : 1,
                                            .padding = options->padding[i],
                                            .dilation = options->dilation[i] ? options->dilation[i] : 1};
        TRY(check_window_settings(&of->sliding.axes[i]));
    }
    return KILN_OK;
}

/* A window of even span needs one more zero after than before, which becomes part of the input. */
static kiln_status pad_to_same_extents(layer *given) {
    int64_t starts[MOST_SPATIAL_AXES] = {0}, extents[MOST_SPATIAL_AXES];
    for (int i = 0; i < given->of.sliding.rank; i++) {
        window_axis *axis = &given->of.sliding.axes[i];
        if (axis->stride != 1 || axis->padding != 0)
            return refuse(KILN_ERROR_VALUE,
                          cause("padding to the same extents cannot go with a stride of %" PRId64
                                " and a padding of %" PRId64,
                                axis->stride, axis->padding),
                          "Give the padding as numbers.");
        axis->padding = (span_of(axis) - 1) / 2;
        extents[i] = extent_of(given->x, 2 + i) + (span_of(axis) - 1) % 2;
    }
    given->x = padded(given->x, (int)given->of.sliding.rank, starts, extents, 0);
    return given->x ? KILN_OK : last_status();
}

static kiln_status fit_convolution(layer *given) {
    convolution *of = &given->of;
    if (extent_of(given->x, 1) != of->channels)
        return refuse_shapes(
            given, "the input's channels are not the weight's second extent times the groups",
            "The input is (batch, channels, ...) and the weight (filters, channels / groups, ...).");
    if (given->options.same_padding) TRY(pad_to_same_extents(given));
    for (int i = 0; i < of->sliding.rank; i++) {
        if (given->options.output_padding[i] != 0)
            return refuse(KILN_ERROR_VALUE, "only a transposed convolution has output_padding",
                          "Leave it 0.");
        of->sliding.axes[i].input = extent_of(given->x, 2 + i);
    }
    return count_windows(&of->sliding, false);
}

static kiln_status fit_transposed_axis(window_axis *axis, int64_t extent, int64_t extra) {
    TRY(check_setting("a spatial extent", extent, 1));
    if (extra < 0 || extra >= axis->stride)
        return refuse(
            KILN_ERROR_VALUE,
            cause("output_padding cannot be %" PRId64 " at a stride of %" PRId64, extra, axis->stride),
            "Give a number from 0 to the stride less 1.");
    axis->output = extent;
    axis->input = (extent - 1) * axis->stride + span_of(axis) + extra - 2 * axis->padding;
    if (axis->input > 0) return KILN_OK;
    return refuse(
        KILN_ERROR_SHAPE,
        cause("a padding of %" PRId64 " leaves the result an extent of %" PRId64, axis->padding, axis->input),
        "Use less padding.");
}

static kiln_status fit_transpose(layer *given) {
    if (extent_of(given->x, 1) != given->of.filters)
        return refuse_shapes(given, "the input's channels are not the weight's first extent",
                             "The input is (batch, in, ...) and the weight (in, out / groups, ...).");
    if (given->options.same_padding)
        return refuse(KILN_ERROR_VALUE, "a transposed convolution cannot pad to the same extents",
                      "Give the padding as numbers.");
    for (int i = 0; i < given->of.sliding.rank; i++)
        TRY(fit_transposed_axis(&given->of.sliding.axes[i], extent_of(given->x, 2 + i),
                                given->options.output_padding[i]));
    return KILN_OK;
}

static node *apply_layer(kiln_array *const *arrays, const kiln_nn_conv_options *options, bool is_transposed) {
    layer given;
    if (read_layer(arrays, options, &given) || (is_transposed ? fit_transpose : fit_convolution)(&given))
        return NULL;
    node *result = convolve(given.of, is_transposed ? CONVOLUTION_INPUT : CONVOLUTION_OUTPUT,
                            (node *[]){given.x, given.weight, given.x});
    return given.bias ? add(result, along_channels(given.bias, "bias", result)) : result;
}

#define CONVOLUTION(name, is_transposed)                                                        \
    kiln_array *kiln_nn_##name##_ex(kiln_array *x, kiln_array *weight, kiln_array *bias,        \
                                    const kiln_nn_conv_options *options) {                      \
        PUBLIC_CALL_NAMED("kiln_nn_" #name);                                                    \
        return publish(apply_layer((kiln_array *[]){x, weight, bias}, options, is_transposed)); \
    }                                                                                           \
    kiln_array *kiln_nn_##name(kiln_array *x, kiln_array *weight, kiln_array *bias) {           \
        return kiln_nn_##name##_ex(x, weight, bias, NULL);                                      \
    }
CONVOLUTION(conv, false)
CONVOLUTION(conv_transpose, true)
