#include "sparse/checks.h"

#include "array/joining.h"
#include "array/reductions.h"
#include "array/transfers.h"

kiln_status fetch_numbers(int count, node *const *numbers, kiln_dtype dtype, void *results) {
    node *parts[MOST_CHECKS];
    for (int i = 0; i < count; i++) parts[i] = node_reshape(node_cast(numbers[i], dtype), &KILN_SHAPE(1));
    return node_to_host(concatenate(count, parts, 0), results);
}

kiln_status find_first_true(int count, node *const *masks, int64_t *firsts) {
    node *found[MOST_CHECKS] = {NULL};
    for (int i = 0; i < count; i++) {
        if (!masks[i]) return last_status();
        firsts[i] = masks[i]->size;
        if (firsts[i] == 0) continue;
        node *places = node_select(masks[i], node_iota(firsts[i], 0, 1), node_integer(KILN_I64, firsts[i]));
        found[i] = reduce_with(IR_MINIMUM, places, (reduced_axes){1, false});
    }
    return masks[0]->size ? fetch_numbers(count, found, KILN_I64, firsts) : KILN_OK;
}
