/* Indexing with integers, slices, new axes and an ellipsis, which gives views. */
#include "kiln/views.h"

#include "array/arguments.h"
#include "array/assign.h"

#include <inttypes.h>

static bool is_integer(kiln_arg tested) {
    return tested.kind == KILN_ARG_INTEGER || tested.kind == KILN_ARG_UNSIGNED;
}

static int64_t saturated(kiln_arg integer) {
    return integer.kind == KILN_ARG_UNSIGNED && integer.as.natural > INT64_MAX
               ? INT64_MAX
               : larger(integer.as.integer, -INT64_MAX);
}

static int64_t slice_bound(kiln_arg bound, int64_t extent, bool goes_back, bool is_stop) {
    int64_t least = goes_back ? -1 : 0, most = extent + least;
    if (bound.kind == KILN_ARG_NONE) return goes_back == is_stop ? least : most;
    int64_t value = saturated(bound);
    return value < 0 ? larger(value + extent, least) : smaller(value, most);
}

static kiln_status apply_slice(layout *view, int axis, kiln_arg slice) {
    const kiln_arg *parts = slice.as.items;
    for (int i = 0; i < 3; i++)
        if (!is_integer(parts[i]) && parts[i].kind != KILN_ARG_NONE && parts[i].kind != KILN_ARG_BOOL)
            return refuse(KILN_ERROR_TYPE, cause("a slice has %s in it", describe_arg(parts[i])),
                          "Slice with integers or None.");
    int64_t extent = view->shape.extents[axis],
            step = parts[2].kind == KILN_ARG_NONE ? 1 : saturated(parts[2]);
    if (step == 0)
        return refuse(KILN_ERROR_VALUE, "a slice has a step of 0", "Give a positive or negative step.");
    int64_t start = slice_bound(parts[0], extent, step < 0, false),
            stop = slice_bound(parts[1], extent, step < 0, true);
    slice_axis(view, axis, start,
               divide_up(larger(step < 0 ? start - stop : stop - start, 0), magnitude(step)), step);
    return KILN_OK;
}

static kiln_status apply_integer(layout *view, int axis, int64_t index) {
    int64_t extent = view->shape.extents[axis];
    if (index < -extent || index >= extent)
        return refuse(KILN_ERROR_INDEX,
                      cause("index %" PRId64 " is out of range for axis %d, whose extent is %" PRId64, index,
                            axis, extent),
                      extent ? remedy("Give an index from %" PRId64 " to %" PRId64 ".", -extent, extent - 1)
                             : "An empty axis has no elements.");
    slice_axis(view, axis, index < 0 ? index + extent : index, 1, 1);
    return KILN_OK;
}

/* Sets `*unnamed` to the number of axes that the index leaves to an ellipsis, or to its end. */
static kiln_status check_index(int count, const kiln_arg *items, int rank, int *unnamed) {
    int ellipses = 0, result_rank = rank;
    *unnamed = rank;
    for (int i = 0; i < count; i++) {
        bool takes_axis = is_integer(items[i]) || items[i].kind == KILN_ARG_SLICE;
        if (!takes_axis && items[i].kind != KILN_ARG_NONE && items[i].kind != KILN_ARG_ELLIPSIS)
            return refuse(KILN_ERROR_INDEX, cause("an index has %s in it", describe_arg(items[i])),
                          "Index with integers, slices, None and an ellipsis.");
        *unnamed -= takes_axis;
        ellipses += items[i].kind == KILN_ARG_ELLIPSIS;
        result_rank += (items[i].kind == KILN_ARG_NONE) - is_integer(items[i]);
    }
    if (ellipses > 1) return refuse(KILN_ERROR_INDEX, "an index has more than one ellipsis", "Keep one.");
    if (*unnamed < 0)
        return refuse(KILN_ERROR_INDEX,
                      cause("too many indices: %d for an array of %d dimension%s", rank - *unnamed, rank,
                            rank == 1 ? "" : "s"),
                      "Give at most one index for each axis.");
    return result_rank > KILN_MAX_RANK ? check_shape(&(kiln_shape){.rank = result_rank}) : KILN_OK;
}

static kiln_status index_layout(layout source, kiln_arg index, layout *result) {
    int count = index.kind == KILN_ARG_TUPLE ? index.count : 1, unnamed, axis = 0;
    const kiln_arg *items = index.kind == KILN_ARG_TUPLE ? index.as.items : &index;
    TRY(check_index(count, items, (int)source.shape.rank, &unnamed));
    *result = (layout){0};
    for (int i = 0; i <= count; i++) {
        kiln_arg item = i < count ? items[i] : (kiln_arg){.kind = KILN_ARG_ELLIPSIS};
        int kept = item.kind == KILN_ARG_SLICE;
        if (item.kind == KILN_ARG_NONE) add_axis(result, 1, 0);
        if (item.kind == KILN_ARG_SLICE) TRY(apply_slice(&source, axis, item));
        if (is_integer(item)) TRY(apply_integer(&source, axis++, saturated(item)));
        if (item.kind == KILN_ARG_ELLIPSIS) kept = unnamed, unnamed = 0;
        for (; kept > 0; kept--, axis++) add_axis(result, source.shape.extents[axis], source.strides[axis]);
    }
    result->offset = source.offset;
    return KILN_OK;
}

static const array_view *index_view(kiln_array *x, kiln_arg index, array_view *result) {
    const array_view *opened = open_array(x);
    if (!opened) return NULL;
    *result = *opened;
    return index_layout(opened->view, index, &result->view) == KILN_OK ? result : NULL;
}

kiln_array *kiln_index(kiln_array *x, kiln_arg index) {
    PUBLIC_CALL;
    array_view view;
    return publish_view(index_view(x, index, &view));
}

kiln_status(kiln_set_index)(kiln_array *x, kiln_arg index, kiln_arg value) {
    PUBLIC_CALL;
    array_view view;
    return assign_to_view(index_view(x, index, &view), value);
}
