#include "kiln/sorting.h"

#include "array/arguments.h"
#include "array/leading.h"
#include "routines/sort.h"

#include <inttypes.h>

static node *read_with_axis(kiln_array *x, int axis, int *resolved) {
    node *value = read_array(x);
    return value && resolve_axis(axis, rank_of(value), resolved) == KILN_OK ? value : NULL;
}

static node *sort_with(node *(*sort)(node *, int, bool), kiln_array *x, int axis,
                       const kiln_sort_options *given) {
    kiln_sort_options options;
    node *value = read_with_axis(x, axis, &axis);
    if (!value || copy_options(given, &options, sizeof options)) return NULL;
    return sort(value, axis, options.descending);
}

kiln_array *kiln_sort_ex(kiln_array *x, int axis, const kiln_sort_options *options) {
    PUBLIC_CALL_NAMED("kiln_sort");
    return publish(sort_with(sorted_along, x, axis, options));
}

kiln_array *kiln_sort(kiln_array *x, int axis) { return kiln_sort_ex(x, axis, NULL); }

kiln_array *kiln_argsort_ex(kiln_array *x, int axis, const kiln_sort_options *options) {
    PUBLIC_CALL_NAMED("kiln_argsort");
    return publish(sort_with(sorting_order, x, axis, options));
}

kiln_array *kiln_argsort(kiln_array *x, int axis) { return kiln_argsort_ex(x, axis, NULL); }

static node *top_positions(node *x, int64_t k, int axis, const kiln_topk_options *given) {
    kiln_topk_options options;
    if (!x || copy_options(given, &options, sizeof options)) return NULL;
    if (k < 0 || k > extent_of(x, axis))
        return refuse_node(KILN_ERROR_VALUE,
                           cause("k is %" PRId64 ", but axis %d of shape %s has %" PRId64 " elements", k,
                                 axis, show_shape(shape_of(x)).text, extent_of(x, axis)),
                           "Give a k from 0 to the extent of the axis.");
    /* A copy, so that the few do not keep the whole order alive. */
    return node_copy(leading_order(x, axis, !options.smallest, k));
}

kiln_status kiln_topk_ex(kiln_array *x, int64_t k, int axis, const kiln_topk_options *options,
                         kiln_array **values, kiln_array **indices) {
    PUBLIC_CALL_NAMED("kiln_topk");
    node *value = read_with_axis(x, axis, &axis), *positions = top_positions(value, k, axis, options);
    return publish_results(2, (node *[]){in_order(value, positions, axis), positions},
                           (kiln_array * *[]){values, indices});
}

kiln_status kiln_topk(kiln_array *x, int64_t k, int axis, kiln_array **values, kiln_array **indices) {
    return kiln_topk_ex(x, k, axis, NULL, values, indices);
}
