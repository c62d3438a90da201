#include "base/error.h"
#include "expr/registry.h"

/* The first argument, made 1-D if the axis is None. */
static kiln_array *array_along(function_call *call, int position, int *axis) {
    *axis = is_given(call, position) ? axis_at(call, position) : 0;
    return is_given(call, position) ? array_at(call, 0) : kiln_ravel(array_at(call, 0));
}

static kiln_arg take(function_call *call) {
    int axis;
    kiln_array *x = array_along(call, 2, &axis);
    return kiln_array_arg(kiln_take(x, call->args[1], axis));
}

static kiln_arg take_along_axis(function_call *call) {
    int axis;
    kiln_array *x = array_along(call, 2, &axis);
    return kiln_array_arg(kiln_take_along_axis(x, array_at(call, 1), axis));
}

/* A list would become an array that nobody else has, and the write would be lost. */
static kiln_array *target_of(function_call *call) {
    if (call->args[0].kind != KILN_ARG_ARRAY)
        require(call, fail(KILN_ERROR_TYPE,
                           cause("%s: %s cannot be written into", call->callee->row->info.name,
                                 describe_kind(call->args[0])),
                           "Write into an array."));
    return call->args[0].as.array;
}

/* A list goes straight to the target's type, so that no number is rounded on the way. */
static kiln_arg values_for(function_call *call, kiln_array *target) {
    kiln_arg values = call->args[2];
    if (values.kind != KILN_ARG_TUPLE) return values;
    return kiln_array_arg(
        kiln_to_device(kiln_asarray(values, kiln_dtype_of(target)), kiln_device_of(target)));
}

static kiln_arg put(function_call *call) {
    kiln_array *x = target_of(call);
    require(call, kiln_put(x, call->args[1], values_for(call, x)));
    return none_value();
}

static kiln_arg put_along_axis(function_call *call) {
    kiln_array *x = target_of(call), *indices = array_at(call, 1);
    kiln_arg values = values_for(call, x);
    require(call, is_given(call, 3) ? kiln_put_along_axis(x, indices, values, axis_at(call, 3))
                                    : kiln_put(x, indices, values));
    return none_value();
}

/* A call cannot tell a list from a tuple. Plain numbers are entries, unless they could be one for each axis.
 */
static kiln_arg add_at(function_call *call) {
    kiln_array *x = target_of(call);
    kiln_arg index = call->args[1];
    bool is_flat = index.kind == KILN_ARG_TUPLE;
    for (int i = 0; is_flat && i < index.count; i++) is_flat = is_integer(index.as.items[i]);
    if (is_flat && index.count > 1 && index.count <= kiln_ndim(x))
        require(call, fail(KILN_ERROR_INDEX,
                           cause("add_at: the %d indices may be for %d axes or all for the first",
                                 index.count, index.count),
                           "Write (i, j, ...), with the ellipsis, for two axes, or ([i, j],) for two rows."));
    require(call, kiln_add_at(x, is_flat ? tuple_value(&call->args[1], 1) : index, values_for(call, x)));
    return none_value();
}

static const function_row rows[] = {
    {{"add_at", "", "x, /, indices, values", "x[indices] += values, with duplicates all counting."},
     add_at,
     {0}},
    {{"put", "", "x, /, indices, values", "Writes at row-major positions."}, put, {0}},
    {{"put_along_axis", "", "x, /, indices, values, axis", "Writes what take_along_axis reads."},
     put_along_axis,
     {0}},
    {{"take", "", "x, /, indices, axis=None", "The elements at these places on an axis."}, take, {0}},
    {{"take_along_axis", "", "x, /, indices, axis=-1", "take, with indices of its own for each row."},
     take_along_axis,
     {0}},
};
DEFINE_FAMILY(indexing, rows);
