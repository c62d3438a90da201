#include "nn/inputs.h"

#include <inttypes.h>

kiln_status read_layer_inputs(int count, int required, kiln_array *const *arrays, node **values) {
    kiln_dtype dtype = KILN_BOOL;
    for (int i = 0; i < count; i++) {
        values[i] = NULL;
        if (i >= required && !arrays[i]) continue;
        if (!(values[i] = of_kind(read_array(arrays[i]), KINDS_ORDERED))) return last_status();
        dtype = promote(dtype, values[i]->dtype);
    }
    for (int i = 0; i < count; i++)
        if (values[i] && !(values[i] = node_cast(values[i], floating_dtype(dtype)))) return last_status();
    return KILN_OK;
}

node *along_channels(node *vector, const char *name, const node *x) {
    if (!vector || !x) return NULL;
    if (rank_of(vector) != 1 || vector->size != extent_of(x, 1))
        return refuse_node(KILN_ERROR_SHAPE,
                           cause("the %s has shape %s, but there are %" PRId64 " channels", name,
                                 show_shape(shape_of(vector)).text, extent_of(x, 1)),
                           "Give a vector with an entry for each channel.");
    kiln_shape shape = {rank_of(x) - 1, {vector->size}};
    for (int axis = 1; axis < shape.rank; axis++) shape.extents[axis] = 1;
    return node_reshape(vector, &shape);
}
