#include "kiln/nn.h"
#include "nn/inputs.h"

#include <inttypes.h>

enum { INPUT, WEIGHT, BIAS, MEAN, VARIANCE, ARRAY_COUNT };

typedef struct {
    node *arrays[ARRAY_COUNT]; /* Widened. */
    kiln_dtype dtype;
    double eps;
} layer;

static const char *const names[ARRAY_COUNT] = {"input", "weight", "bias", "mean", "variance"};

static kiln_status read_layer(kiln_array *const arrays[ARRAY_COUNT], double eps, layer *made) {
    TRY(read_layer_inputs(ARRAY_COUNT, 1, arrays, made->arrays));
    if (!(eps >= 0))
        return refuse(KILN_ERROR_VALUE, cause("eps cannot be %g", eps), "Give a small number such as 1e-5.");
    made->dtype = made->arrays[INPUT]->dtype;
    made->eps = eps;
    for (int i = 0; i < ARRAY_COUNT; i++)
        if (made->arrays[i] && !(made->arrays[i] = widened(made->arrays[i]))) return last_status();
    return KILN_OK;
}

static kiln_status align_with_channels(layer *given) {
    const node *x = given->arrays[INPUT];
    if (rank_of(x) < 2)
        return refuse(KILN_ERROR_SHAPE,
                      cause("an input of shape %s has no channels", show_shape(shape_of(x)).text),
                      "Give it the shape (batch, channels, ...).");
    for (int i = WEIGHT; i < ARRAY_COUNT; i++)
        if (given->arrays[i] && !(given->arrays[i] = along_channels(given->arrays[i], names[i], x)))
            return last_status();
    return KILN_OK;
}

static node *over_deviation(node *x, node *variance, double eps) {
    if (!variance) return NULL;
    return multiply(x,
                    reciprocal(elementary(IR_SQUARE_ROOT, add(variance, node_real(variance->dtype, eps)))));
}

static node *over_root_mean_square(node *x, axis_set axes, double eps) {
    return over_deviation(x, mean_of(multiply(x, x), (reduced_axes){axes, .keep = true}), eps);
}

static node *standardised(node *x, axis_set axes, double eps) {
    return over_root_mean_square(subtract(x, mean_of(x, (reduced_axes){axes, .keep = true})), axes, eps);
}

static node *scaled_and_shifted(node *x, const layer *given) {
    for (int i = WEIGHT; x && i <= BIAS; i++) {
        if (!given->arrays[i]) continue;
        if (check_broadcast(shape_of(given->arrays[i]), shape_of(x)) != KILN_OK) return NULL;
        x = (i == WEIGHT ? multiply : add)(x, given->arrays[i]);
    }
    return node_cast(x, given->dtype);
}

static node *normalise_along(node *(*normalise)(node *x, axis_set axes, double eps),
                             kiln_array *const arrays[ARRAY_COUNT], const kiln_axes *axes, double eps) {
    layer given;
    axis_set over;
    if (read_layer(arrays, eps, &given) || resolve_axes(axes, rank_of(given.arrays[INPUT]), &over))
        return NULL;
    return scaled_and_shifted(normalise(given.arrays[INPUT], over, eps), &given);
}

kiln_array *kiln_nn_layer_norm(kiln_array *x, kiln_array *weight, kiln_array *bias, kiln_axes axes,
                               double eps) {
    PUBLIC_CALL;
    return publish(normalise_along(standardised, (kiln_array *[ARRAY_COUNT]){x, weight, bias}, &axes, eps));
}

kiln_array *kiln_nn_rms_norm(kiln_array *x, kiln_array *weight, kiln_axes axes, double eps) {
    PUBLIC_CALL;
    return publish(
        normalise_along(over_root_mean_square, (kiln_array *[ARRAY_COUNT]){x, weight}, &axes, eps));
}

static node *batch_norm(const layer *given) {
    node *x = given->arrays[INPUT], *mean = given->arrays[MEAN], *variance = given->arrays[VARIANCE];
    if (mean && variance) return over_deviation(subtract(x, mean), variance, given->eps);
    if (!mean && !variance) return standardised(x, ((1u << rank_of(x)) - 1) & ~2u, given->eps);
    return refuse_node(
        KILN_ERROR_VALUE,
        cause("there is a %s but no %s", names[mean ? MEAN : VARIANCE], names[mean ? VARIANCE : MEAN]),
        "Give both, or neither to use those of the batch.");
}

kiln_array *kiln_nn_batch_norm(kiln_array *x, kiln_array *weight, kiln_array *bias, kiln_array *mean,
                               kiln_array *variance, double eps) {
    PUBLIC_CALL;
    layer given;
    if (read_layer((kiln_array *[]){x, weight, bias, mean, variance}, eps, &given) ||
        align_with_channels(&given))
        return publish(NULL);
    return publish(scaled_and_shifted(batch_norm(&given), &given));
}

static node *group_norm(layer *given, int64_t groups) {
    node *x = given->arrays[INPUT];
    int64_t channels = extent_of(x, 1), places = 1;
    if (groups < 1 || channels % groups != 0)
        return refuse_node(
            KILN_ERROR_VALUE,
            cause("%" PRId64 " channels do not make %" PRId64 " equal groups", channels, groups),
            "Give a number of groups that divides the channels.");
    for (int axis = 2; axis < rank_of(x); axis++) places *= extent_of(x, axis);
    if (channels == 0) return node_cast(x, given->dtype);
    for (int i = WEIGHT; i <= BIAS; i++)
        given->arrays[i] = node_reshape(given->arrays[i], &KILN_SHAPE(groups, channels / groups, 1));
    node *rows = node_reshape(x, &KILN_SHAPE(extent_of(x, 0), groups, channels / groups, places));
    return node_reshape(scaled_and_shifted(standardised(rows, 1 << 2 | 1 << 3, given->eps), given),
                        shape_of(x));
}

kiln_array *kiln_nn_group_norm(kiln_array *x, int64_t groups, kiln_array *weight, kiln_array *bias,
                               double eps) {
    PUBLIC_CALL;
    layer given;
    if (read_layer((kiln_array *[ARRAY_COUNT]){x, weight, bias}, eps, &given) || align_with_channels(&given))
        return publish(NULL);
    return publish(group_norm(&given, groups));
}
