#include "expr/subscripts.h"

#include "base/error.h"
#include "base/heap.h"
#include "kiln.h"

#include <inttypes.h>

static bool has_ellipsis(kiln_arg index) {
    for (int i = 0; index.kind == KILN_ARG_TUPLE && i < index.count; i++)
        if (index.as.items[i].kind == KILN_ARG_ELLIPSIS) return true;
    return index.kind == KILN_ARG_ELLIPSIS;
}

/* One element is a copy, as NumPy's scalars are, so that x[0], x[1] = x[1], x[0] swaps. */
static kiln_status index_array(kiln_array *x, kiln_arg index, kiln_arg *result) {
    kiln_array *view = kiln_index(x, index);
    *result = kiln_array_arg(view);
    TRY(kiln_check(view));
    if (kiln_ndim(view) > 0 || has_ellipsis(index)) return KILN_OK;
    *result = kiln_array_arg(kiln_copy(view));
    kiln_free(view);
    return kiln_check(result->as.array);
}

static int64_t place_bound(kiln_arg bound, int64_t fallback, int64_t length, bool is_backward) {
    if (bound.kind == KILN_ARG_NONE) return fallback;
    int64_t place = bound.as.integer < 0 ? bound.as.integer + length : bound.as.integer;
    return larger(0 - is_backward, smaller(place, length - is_backward));
}

static kiln_status slice_tuple(kiln_arg tuple, const kiln_arg bounds[3], kiln_arg *result) {
    int64_t length = tuple.count, stride = bounds[2].kind == KILN_ARG_NONE ? 1 : bounds[2].as.integer;
    if (stride == 0)
        return fail(KILN_ERROR_VALUE, "the step of a slice is 0", "Use a step of 1 or more, or -1 or less.");
    bool is_backward = stride < 0;
    int64_t start = place_bound(bounds[0], is_backward ? length - 1 : 0, length, is_backward);
    int64_t stop = place_bound(bounds[1], is_backward ? -1 : length, length, is_backward);
    kiln_arg *items = allocate_zeroed((size_t)length + 1, sizeof *items);
    if (!items) return KILN_ERROR_MEMORY;
    int count = 0;
    for (wide_integer i = start; is_backward ? i > stop : i < stop; i += stride)
        items[count++] = tuple.as.items[i];
    kiln_status status = copy_value(tuple_value(items, count), kiln_current_scope(), result);
    free(items);
    return status;
}

kiln_status read_subscript(kiln_arg x, kiln_arg index, kiln_arg *result) {
    *result = none_value();
    if (x.kind == KILN_ARG_ARRAY) return index_array(x.as.array, index, result);
    if (x.kind != KILN_ARG_TUPLE)
        return fail(KILN_ERROR_TYPE, cause("%s cannot be indexed", describe_kind(x)),
                    "Index an array or a tuple.");
    if (index.kind == KILN_ARG_SLICE) return slice_tuple(x, index.as.items, result);
    int64_t place = 0;
    TRY(read_integer(index, "the index of a tuple", &place));
    if (place < -x.count || place >= x.count)
        return fail(KILN_ERROR_INDEX,
                    cause("index %" PRId64 " is out of range for a tuple of %d", place, x.count),
                    "Count from 0, or from -1 at the end.");
    return copy_value(x.as.items[place < 0 ? place + x.count : place], kiln_current_scope(), result);
}

kiln_status write_subscript(kiln_arg x, kiln_arg index, kiln_arg value) {
    if (x.kind != KILN_ARG_ARRAY)
        return fail(KILN_ERROR_TYPE, cause("%s cannot be written into", describe_kind(x)),
                    "Write into an array.");
    if (value.kind != KILN_ARG_TUPLE) return kiln_set_index(x.as.array, index, value);
    KILN_SCOPE;
    return kiln_set_index(x.as.array, index, kiln_asarray(value, kiln_dtype_of(x.as.array)));
}
