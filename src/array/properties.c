/* What an array is, without running it. */
#include "array/arguments.h"

kiln_dtype kiln_dtype_of(kiln_array *a) {
    PUBLIC_CALL;
    return dtype_of_operand(kiln_array_arg(a));
}

kiln_shape kiln_shape_of(kiln_array *a) {
    PUBLIC_CALL;
    const array_view *opened = open_array(a);
    kiln_shape shape = {.rank = opened ? opened->view.shape.rank : -1};
    for (int axis = 0; axis < shape.rank; axis++) shape.extents[axis] = opened->view.shape.extents[axis];
    return shape;
}

const char *kiln_device_of(kiln_array *a) {
    PUBLIC_CALL;
    const array_view *opened = open_array(a);
    return opened ? device_name(opened->of->value->owner) : NULL;
}

int kiln_ndim(kiln_array *a) {
    PUBLIC_CALL;
    return (int)kiln_shape_of(a).rank;
}

int64_t kiln_size(kiln_array *a) {
    PUBLIC_CALL;
    const array_view *opened = open_array(a);
    return opened ? shape_size(&opened->view.shape) : -1;
}

int64_t kiln_extent(kiln_array *a, int axis) {
    PUBLIC_CALL;
    const array_view *opened = open_array(a);
    return opened && resolve_axis(axis, (int)opened->view.shape.rank, &axis) == KILN_OK
               ? opened->view.shape.extents[axis]
               : -1;
}
