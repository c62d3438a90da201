#include "array/pattern.h"

#include "array/transfers.h"
#include "base/heap.h"
#include "schedule/evaluate.h"

kiln_status fill_pattern_field(node **field, node *value) {
    if (!(value = evaluate_densely(value))) return last_status();
    *field = hold_node(value);
    return KILN_OK;
}

sparse_pattern *new_pattern(const kiln_shape *shape, node *rows, node *offsets, node *columns) {
    sparse_pattern *made = columns && !call_has_failed() ? allocate(sizeof *made) : NULL;
    if (!made) return NULL;
    *made = (sparse_pattern){.references = 1, .shape = *shape};
    if (fill_pattern_field(&made->columns, columns) == KILN_OK &&
        (!rows || fill_pattern_field(&made->rows, rows) == KILN_OK) &&
        (!offsets || fill_pattern_field(&made->offsets, offsets) == KILN_OK))
        return made;
    release_pattern(made);
    return NULL;
}

void release_pattern(sparse_pattern *released) {
    if (!released || --released->references > 0) return;
    node *held[] = {released->columns, released->rows, released->offsets, released->column_order};
    for (size_t i = 0; i < COUNT_OF(held); i++)
        if (held[i]) drop_node(held[i]);
    if (released->owns_transposed) {
        released->transposed->transposed = NULL;
        release_pattern(released->transposed);
    }
    free(released);
}

sparse_pattern *move_pattern(const sparse_pattern *moved, device *owner) {
    node *offsets = moved->offsets ? move_to_device(moved->offsets, owner) : NULL;
    node *rows = moved->offsets ? NULL : move_to_device(moved->rows, owner);
    return new_pattern(&moved->shape, rows, offsets, move_to_device(moved->columns, owner));
}
