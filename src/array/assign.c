#include "array/assign.h"

#include "array/arguments.h"
#include "graph/recording.h"
#include "schedule/evaluate.h"
#include "schedule/exposure.h"
#include "schedule/readers.h"
#include "schedule/write.h"

static node *without_leading_ones(node *x, int rank) {
    kiln_shape shape = {0};
    for (int axis = 0; axis < rank_of(x); axis++)
        if (shape.rank > 0 || extent_of(x, axis) != 1 || rank_of(x) - axis <= rank)
            shape.extents[shape.rank++] = extent_of(x, axis);
    return node_reshape(x, &shape);
}

node *read_source(const array_view *target, kiln_arg source, int rank) {
    if (!target) return NULL;
    const node *old = target->of->value;
    node *value = node_on(read_operand(source, dtype_of_view(target)), old->owner);
    if (!value) return NULL;
    if (target->is_read_only)
        return refuse_node(
            KILN_ERROR_VALUE,
            cause("the target of shape %s is read-only, as broadcasts, diagonals and some wraps are",
                  show_shape(&target->view.shape).text),
            "Write to the array that it is a view of, or to a kiln_copy of it.");
    if (value->owner != old->owner)
        return refuse_node(KILN_ERROR_DEVICE,
                           cause("the target is on %s but the source is on %s", device_name(old->owner),
                                 device_name(value->owner)),
                           "Move the source with kiln_to_device.");
    return without_leading_ones(value, rank);
}

static node *read_shaped_source(const array_view *target, kiln_arg source) {
    return target ? node_broadcast(read_source(target, source, (int)target->view.shape.rank),
                                   &target->view.shape)
                  : NULL;
}

static kiln_status write_view(const array_view *target, kiln_arg source) {
    PUBLIC_CALL;
    node *value = read_shaped_source(target, source);
    return value ? write_region(&target->of->value, &target->view, value) : last_status();
}

/* The write is a call of its own, so that the old value is gone before what is stale is weighed. */
kiln_status assign_to_view(const array_view *target, kiln_arg source) {
    TRY(write_view(target, source));
    relieve_stale_storage();
    return KILN_OK;
}

kiln_status(kiln_assign)(kiln_array *target, kiln_arg source) {
    PUBLIC_CALL;
    return assign_to_view(open_array(target), source);
}

/* Whether a write to the view can simply give its cell another value. */
static bool is_replaceable(const array_view *target) {
    const node *old = target->of->value;
    return shape_size(&target->view.shape) == old->size && is_dense(&target->view) && !is_exposed(old) &&
           dtype_of_view(target) == old->dtype;
}

/* Holding the sources keeps each write from disturbing the later ones. */
static kiln_status hold_sources(size_t count, kiln_array *const *targets, kiln_array *const *sources,
                                node_list *held) {
    if (!LIST_RESERVE(held, count)) return KILN_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        const array_view *target = open_array(targets[i]);
        node *value = read_shaped_source(target, kiln_array_arg(sources[i]));
        if (value && is_replaceable(target) && !is_pending(value) && !is_whole_storage(value))
            value = node_copy(value);
        if (!value) return last_status();
        held->items[held->count++] = hold_node(value);
    }
    return KILN_OK;
}

/* Whatever takes memory comes before the first write, so that running out of it changes no target. */
static kiln_status prepare_writes(kiln_array *const *targets, const node_list *sources) {
    TRY(evaluate(sources->count, sources->items));
    for (size_t i = 0; i < sources->count; i++) {
        const array_view *target = open_array(targets[i]);
        if (sources->items[i]->size == 0 || is_replaceable(target) || is_differentiated(target->of->value))
            continue;
        node **value = &target->of->value;
        TRY(dtype_of_view(target) == (*value)->dtype ? make_region_exclusive(value, target->view)
                                                     : make_exclusive(value));
    }
    return KILN_OK;
}

/* A call of its own, so that the nodes of one write are not in the way of the next. */
static kiln_status write_prepared(kiln_array *target, node *source) {
    PUBLIC_CALL;
    const array_view *opened = open_array(target);
    return write_region(&opened->of->value, &opened->view, source);
}

kiln_status kiln_assign_n(size_t count, kiln_array *const *targets, kiln_array *const *sources) {
    PUBLIC_CALL;
    if (count == 0) return KILN_OK;
    TRY(require_pointer(targets, "targets"));
    TRY(require_pointer(sources, "sources"));
    node_list held = {0};
    kiln_status status = hold_sources(count, targets, sources, &held);
    if (status == KILN_OK) status = prepare_writes(targets, &held);
    for (size_t i = 0; i < held.count; i++) {
        drop_node(held.items[i]);
        if (status == KILN_OK) status = write_prepared(targets[i], held.items[i]);
    }
    free(held.items);
    relieve_stale_storage();
    return status;
}
