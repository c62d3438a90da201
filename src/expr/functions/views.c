#include "expr/registry.h"

static kiln_arg permute_dims(function_call *call) {
    return kiln_array_arg(kiln_permute_dims(array_at(call, 0), axes_at(call, 1)));
}

static kiln_arg transpose(function_call *call) {
    kiln_array *x = array_at(call, 0);
    kiln_axes axes = axes_at(call, 1);
    if (axes.count <= 0) {
        axes.count = kiln_ndim(x);
        for (int i = 0; i < axes.count; i++) axes.axes[i] = axes.count - 1 - i;
    }
    return kiln_array_arg(kiln_permute_dims(x, axes));
}

static const function_row rows[] = {
    {{"broadcast_to", "", "x, /, shape", "A read-only view that repeats x to fill a shape."},
     call_of_shape,
     {.of_shape = kiln_broadcast_to}},
    {{"matrix_transpose", "", "x, /", "A view with the last two axes swapped: x.mT."},
     call_of_array,
     {.of_array = kiln_matrix_transpose}},
    {{"permute_dims", "", "x, /, axes", "A view with the axes in another order."}, permute_dims, {0}},
    {{"reshape", "", "x, /, shape", "The same elements in another shape; one extent may be -1."},
     call_of_shape,
     {.of_shape = kiln_reshape}},
    {{".reshape", "", "x, /, *shape", "reshape, with the extents as separate arguments."},
     call_of_shape,
     {.of_shape = kiln_reshape}},
    {{"transpose", "", "x, /, axes=None", "permute_dims, by default reversing the axes: x.T."},
     transpose,
     {0}},
    {{".transpose", "", "x, /, *axes", "transpose, with the axes as separate arguments."}, transpose, {0}},
};
DEFINE_FAMILY(views, rows);
