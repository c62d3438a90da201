#include "kiln/nn.h"
#include "nn/inputs.h"
#include "nn/softmax.h"
#include "routines/matmul.h"

#include <math.h>

static int64_t extent_from_end(const node *x, int back) { return extent_of(x, rank_of(x) - back); }

static kiln_status check_shapes(const node *query, const node *key, const node *value) {
    if (rank_of(query) >= 2 && rank_of(key) >= 2 && rank_of(value) >= 2 &&
        extent_from_end(query, 1) == extent_from_end(key, 1) &&
        extent_from_end(key, 2) == extent_from_end(value, 2))
        return KILN_OK;
    return refuse(
        KILN_ERROR_SHAPE,
        cause("a query of shape %s, a key of shape %s and a value of shape %s do not fit together",
              show_shape(shape_of(query)).text, show_shape(shape_of(key)).text,
              show_shape(shape_of(value)).text),
        "Give them the shapes (..., queries, features), (..., keys, features) and (..., keys, any).");
}

/* They are at least f32: the softmax turns their rounding into a relative error, and f16 would overflow. */
static node *scores_of(node *query, node *key, kiln_arg scale) {
    if (scale.kind == KILN_ARG_NONE) scale = kiln_real_arg(1 / sqrt((double)extent_from_end(query, 1)));
    if (!is_number(scale))
        return refuse_node(KILN_ERROR_TYPE, cause("the scale must be a number, not %s", describe_arg(scale)),
                           "To scale by an array, multiply the query by it and give a scale of 1.");
    node *scaled = multiply(widened(query), read_operand(scale, accumulator_dtype(query->dtype)));
    return matrix_product(scaled, transposed_matrices(widened(key)));
}

static node *seen_only_where(node *is_seen, node *scores) {
    return node_select(is_seen, scores, constant_like(scores, -INFINITY));
}

static node *masked(node *scores, node *mask) {
    if (!scores || !mask || check_broadcast(shape_of(mask), shape_of(scores))) return NULL;
    if (!is_kind(mask->dtype, KIND_BOOL | KIND_REAL))
        return refuse_node(KILN_ERROR_TYPE, cause("the mask has the type %s", kiln_dtype_name(mask->dtype)),
                           "Give booleans, true where a key is seen, or floats to add to the scores.");
    return mask->dtype == KILN_BOOL ? seen_only_where(mask, scores)
                                    : add(scores, node_cast(mask, scores->dtype));
}

static node *attend(kiln_array *const *arrays, const kiln_nn_attention_options *given) {
    kiln_nn_attention_options options;
    node *values[3];
    if (read_layer_inputs(3, 3, arrays, values) || copy_options(given, &options, sizeof options) ||
        check_shapes(values[0], values[1], values[2]))
        return NULL;
    node *query = values[0], *key = values[1], *scores = scores_of(query, key, options.scale);
    if (options.mask) scores = masked(scores, read_array(options.mask));
    if (options.is_causal)
        scores = seen_only_where(node_binary(IR_LESS_EQUAL, node_iota(extent_from_end(key, 2), 1, 2),
                                             node_iota(extent_from_end(query, 2), 0, 2)),
                                 scores);
    if (!scores) return NULL;
    return matrix_product(node_cast(softmax(scores, rank_of(scores) - 1, SOFTMAX_MASKED), query->dtype),
                          values[2]);
}

kiln_array *kiln_nn_attention_ex(kiln_array *query, kiln_array *key, kiln_array *value,
                                 const kiln_nn_attention_options *options) {
    PUBLIC_CALL_NAMED("kiln_nn_attention");
    return publish(attend((kiln_array *[]){query, key, value}, options));
}

kiln_array *kiln_nn_attention(kiln_array *query, kiln_array *key, kiln_array *value) {
    return kiln_nn_attention_ex(query, key, value, NULL);
}
