/* What an array is, without running it. */
#include "array/arguments.h"
#include "array/pattern.h"

static const kiln_shape *shape_of_handle(kiln_array *a) {
    const array_view *opened = open_dense_or_sparse(a);
    return !opened ? NULL : opened->pattern ? &opened->pattern->shape : &opened->view.shape;
}

kiln_dtype kiln_dtype_of(kiln_array *a) {
    PUBLIC_CALL;
    const array_view *opened = open_dense_or_sparse(a);
    return opened ? dtype_of_view(opened) : KILN_DEFAULT_DTYPE;
}

kiln_shape kiln_shape_of(kiln_array *a) {
    PUBLIC_CALL;
    const kiln_shape *found = shape_of_handle(a);
    kiln_shape shape = {.rank = found ? found->rank : -1};
    for (int axis = 0; axis < shape.rank; axis++) shape.extents[axis] = found->extents[axis];
    return shape;
}

const char *kiln_device_of(kiln_array *a) {
    PUBLIC_CALL;
    const array_view *opened = open_dense_or_sparse(a);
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
    const kiln_shape *found = shape_of_handle(a);
    return found && resolve_axis(axis, (int)found->rank, &axis) == KILN_OK ? found->extents[axis] : -1;
}
