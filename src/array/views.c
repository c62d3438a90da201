/* Reshaping, permuting and broadcasting. */
#include "kiln/views.h"

#include "array/arguments.h"

/* Fills in an extent of -1. */
static kiln_status complete_shape(kiln_shape *shape, const kiln_shape *old) {
    kiln_shape known = *shape;
    int unknown = -1;
    for (int axis = 0; axis < shape->rank && axis < KILN_MAX_RANK && unknown < 0; axis++)
        if (shape->extents[axis] == -1) known.extents[unknown = axis] = 1;
    TRY(check_shape(&known));
    int64_t size = shape_size(old), known_size = shape_size(&known);
    if (unknown < 0 ? known_size != size : known_size == 0 || size % known_size != 0)
        return refuse(KILN_ERROR_SHAPE,
                      cause("an array of shape %s cannot be reshaped to %s", show_shape(old).text,
                            show_shape(shape).text),
                      remedy("The extents must multiply to %lld.", (long long)size));
    if (unknown >= 0) shape->extents[unknown] = size / known_size;
    return KILN_OK;
}

kiln_array *kiln_reshape(kiln_array *x, kiln_shape shape) {
    PUBLIC_CALL;
    const array_view *opened = open_array(x);
    if (!opened || complete_shape(&shape, &opened->view.shape) != KILN_OK) return publish(NULL);
    array_view reshaped = *opened;
    if (reshape_layout(&opened->view, &shape, &reshaped.view)) return publish_view(&reshaped);
    return publish(node_reshape(read_view(opened), &shape));
}

kiln_array *kiln_permute_dims(kiln_array *x, kiln_axes axes) {
    PUBLIC_CALL;
    const array_view *opened = open_array(x);
    axis_set named;
    if (!opened || resolve_axes(&axes, (int)opened->view.shape.rank, &named) != KILN_OK) return publish(NULL);
    const layout *old = &opened->view;
    if (axes.count != old->shape.rank)
        return publish(refuse_node(
            KILN_ERROR_VALUE,
            cause("%d axes are given for an array of shape %s", axes.count, show_shape(&old->shape).text),
            "List every axis once."));
    array_view permuted = {opened->of, {.offset = old->offset}, opened->is_read_only};
    for (int k = 0, axis; k < axes.count; k++) {
        resolve_axis(axes.axes[k], axes.count, &axis);
        add_axis(&permuted.view, old->shape.extents[axis], old->strides[axis]);
    }
    return publish_view(&permuted);
}

kiln_array *kiln_matrix_transpose(kiln_array *x) {
    PUBLIC_CALL;
    const array_view *opened = open_array(x);
    if (!opened) return publish(NULL);
    kiln_axes order = {.count = (int)opened->view.shape.rank};
    if (order.count < 2)
        return publish(refuse_node(KILN_ERROR_SHAPE,
                                   cause("an array of shape %s is not a matrix or a stack of them",
                                         show_shape(&opened->view.shape).text),
                                   "Give it at least two dimensions."));
    for (int k = 0; k < order.count; k++) order.axes[k] = k < order.count - 2 ? k : 2 * order.count - 3 - k;
    return kiln_permute_dims(x, order);
}

kiln_array *kiln_broadcast_to(kiln_array *x, kiln_shape shape) {
    PUBLIC_CALL;
    const array_view *opened = open_array(x);
    if (!opened || check_shape(&shape) || check_broadcast(&opened->view.shape, &shape)) return publish(NULL);
    return publish_view(&(array_view){opened->of, broadcast_layout(&opened->view, &shape), true});
}
