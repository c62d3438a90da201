#include "kernel/function_rules.h"

#include "array/formulas.h"
#include "compile/partials.h"
#include "graph/recording.h"
#include "schedule/evaluate.h"

/* ---- Maps. Both rules multiply by maps of the partial derivatives, which fuse with each other. ---- */

typedef struct {
    const ir_function *function;
    kiln_dtype dtype;
} map_settings;

static node *part_of(node *x, int part) { return x && part_count(x->dtype) == 2 ? node_part(x, part) : x; }

/* Of the result with respect to one part of an operand. */
static node *partial_of(const application *applied, int input, int part) {
    const map_settings *map = applied->settings;
    int parameter = part;
    for (int i = 0; i < input; i++) parameter += part_count(applied->inputs[i]->dtype);
    const ir_function *partial;
    if (find_partial_derivative(map->function, parameter, &partial)) return NULL;
    return map_function(partial, map->dtype, applied->input_count, applied->inputs);
}

/* Adds by * slope to a sum that may not have begun. A zero stays zero, whatever the slope. */
static kiln_status add_term(node **sum, node *by, node *slope) {
    if (!by || !slope) return last_status();
    kiln_dtype dtype = promote(by->dtype, slope->dtype);
    node *product = multiply(node_cast(by, dtype), node_cast(slope, dtype)), *zero = node_literal(dtype, 0);
    node *is_lost = node_binary(IR_AND, is_nan(product), equal(by, node_literal(by->dtype, 0)));
    node *term = node_select(is_lost, zero, product);
    if (*sum) dtype = promote(dtype, (*sum)->dtype);
    *sum = *sum ? add(node_cast(*sum, dtype), node_cast(term, dtype)) : term;
    return *sum ? KILN_OK : last_status();
}

static node *from_parts(kiln_dtype dtype, node *const parts[2]) {
    node *real = node_cast(parts[0], real_dtype(dtype));
    return part_count(dtype) == 2 ? node_pair(real, node_cast(parts[1], real_dtype(dtype))) : real;
}

static kiln_status run_map(application *applied) {
    const map_settings *map = applied->settings;
    applied->outputs[0] = node_function(map->function, map->dtype, applied->input_count, applied->inputs);
    return KILN_OK;
}

static kiln_status forward_of_map(const application *applied, node *const *input_tangents,
                                  node **output_tangents) {
    kiln_dtype dtype = applied->outputs[0]->dtype;
    node *sums[2] = {0};
    for (int i = 0; i < applied->input_count; i++)
        for (int from = 0; input_tangents[i] && from < part_count(input_tangents[i]->dtype); from++) {
            node *partial = partial_of(applied, i, from);
            for (int to = 0; to < part_count(dtype); to++)
                TRY(add_term(&sums[to], part_of(input_tangents[i], from), part_of(partial, to)));
        }
    if (!sums[0]) return KILN_OK;
    return (*output_tangents = from_parts(dtype, sums)) ? KILN_OK : last_status();
}

static kiln_status reverse_of_map(const application *applied, node *const *output_cotangents,
                                  const bool *is_wanted, node **input_cotangents) {
    node *cotangent = output_cotangents[0];
    for (int i = 0; cotangent && i < applied->input_count; i++) {
        if (!is_wanted[i]) continue;
        node *sums[2] = {0};
        for (int to = 0; to < part_count(applied->inputs[i]->dtype); to++) {
            node *partial = partial_of(applied, i, to);
            for (int from = 0; from < part_count(cotangent->dtype); from++)
                TRY(add_term(&sums[to], part_of(cotangent, from), part_of(partial, from)));
        }
        if (!(input_cotangents[i] = from_parts(applied->inputs[i]->dtype, sums))) return last_status();
    }
    return KILN_OK;
}

static const operation map_operation = {"kiln_map", run_map, forward_of_map, reverse_of_map,
                                        .choose_kept = keep_inputs};

node *map_function(const ir_function *function, kiln_dtype dtype, int count, node *const *operands) {
    if (!is_any_differentiated(count, operands)) return node_function(function, dtype, count, operands);
    map_settings settings = {function, dtype};
    application applied = {&map_operation, &settings, sizeof settings, count, .output_count = 1};
    for (int i = 0; i < count; i++) applied.inputs[i] = operands[i];
    return result_of_operation(&applied);
}

/* ---- Reductions and scans. Each level is read twice by the next, so it is stored, and so are its
 * derivatives: fused, the levels would double the kernel each. ---- */

static node *stored(node *x);

static kiln_status run_store(application *applied) {
    applied->outputs[0] = evaluate_densely(node_copy(applied->inputs[0]));
    return KILN_OK;
}

static kiln_status reverse_of_store(const application *applied, node *const *output_cotangents,
                                    const bool *is_wanted, node **input_cotangents) {
    (void)applied;
    (void)is_wanted;
    return (*input_cotangents = stored(*output_cotangents)) ? KILN_OK : last_status();
}

static node *stored(node *x) {
    static const operation store = {"a level of a reduction or scan", run_store, forward_of_multilinear,
                                    reverse_of_store, .choose_kept = keep_nothing};
    return result_of_operation(&(application){&store, .input_count = 1, .output_count = 1, .inputs = {x}});
}

static node *combine(const ir_function *function, node *earlier, node *later) {
    return earlier && later ? stored(map_function(function, earlier->dtype, 2, (node *[]){earlier, later}))
                            : NULL;
}

static node *reduce_axis(const ir_function *function, node *x, int axis) {
    if (!x || extent_of(x, axis) == 1) return x;
    int64_t extent = extent_of(x, axis), half = extent / 2;
    node *pairs = combine(function, node_slice(x, axis, 0, half, 1), node_slice(x, axis, half, half, 1));
    node *total = reduce_axis(function, pairs, axis);
    return extent % 2 ? combine(function, total, node_slice(x, axis, extent - 1, 1, 1)) : total;
}

node *reduce_in_pairs(const ir_function *function, node *x, reduced_axes over) {
    for (int axis = 0; x && axis < rank_of(x); axis++)
        if (over.axes >> axis & 1) x = reduce_axis(function, x, axis);
    if (!x || over.keep) return x;
    layout kept = without_axes(&x->layout, over.axes);
    return node_reshape(x, &kept.shape);
}

static node *put_in_every_other(node *base, int axis, int64_t first, node *patch) {
    if (!base || !patch) return NULL;
    layout region = dense_layout(shape_of(base));
    slice_axis(&region, axis, first, extent_of(patch, axis), 2);
    return node_overlay(base, &region, patch);
}

/* The scan of the pairs gives every other result, and each of the rest is one step on from one of those. */
node *scan_in_pairs(const ir_function *function, node *x, int axis) {
    if (!x || !x->size || extent_of(x, axis) == 1) return x;
    int64_t half = extent_of(x, axis) / 2, rest = (extent_of(x, axis) - 1) / 2;
    node *pairs = combine(function, node_slice(x, axis, 0, half, 2), node_slice(x, axis, 1, half, 2));
    node *odd = scan_in_pairs(function, pairs, axis), *result = put_in_every_other(x, axis, 1, odd);
    if (rest)
        result = put_in_every_other(
            result, axis, 2,
            combine(function, node_slice(odd, axis, 0, rest, 1), node_slice(x, axis, 2, rest, 2)));
    return stored(result);
}
