#include "schedule/exposure.h"

#include "base/heap.h"
#include "base/log.h"
#include "device/outside.h"
#include "graph/build.h"
#include "schedule/evaluate.h"
#include "schedule/readers.h"
#include "schedule/write.h"

typedef struct exposure {
    node **value;
    bool is_wrap;     /* The memory is not Kiln's, so it may change or go once the exposure ends. */
    bool has_aliases; /* It has overlapped another. */
    struct exposure *next, **link;
} exposure;

static exposure *first_exposure;

static storage *storage_of(node *const *value) { return (*value)->as.stored.in; }

static bool are_aliases(const storage *a, const storage *b) {
    device_address a_start = buffer_address(a->memory), b_start = buffer_address(b->memory);
    return a != b && a_start < b_start + buffer_bytes(b->memory) &&
           b_start < a_start + buffer_bytes(a->memory);
}

static kiln_status begin_exposure(node **value, bool is_wrap) {
    exposure *begun = allocate(sizeof *begun);
    if (!begun) return KILN_ERROR_MEMORY;
    *begun = (exposure){.value = value, .is_wrap = is_wrap, .next = first_exposure, .link = &first_exposure};
    if (first_exposure) first_exposure->link = &begun->next;
    first_exposure = begun;
    storage_of(value)->exposure = begun;
    storage_of(value)->is_exposed = true;
    return KILN_OK;
}

static kiln_status detach_readers(node **value) {
    bool is_clear;
    TRY(clear_readers(storage_of(value), (write_scope){.own = *value}, node_bytes(*value), &is_clear));
    return is_clear ? KILN_OK : move_readers_to_copy(value);
}

/* Part of a storage cannot be exposed, since the rest may be another cell's. An empty value has no readers
 * for `make_exclusive` to find, though other cells may hold it. */
static kiln_status take_whole_storage(node **value) {
    TRY(make_exclusive(value));
    if (is_whole_storage(*value) && (*value)->size > 0) return KILN_OK;
    node *copy = evaluate_densely(node_copy(*value));
    if (!copy) return last_status();
    replace_held_node(value, copy);
    return KILN_OK;
}

kiln_status expose(node **value) {
    if (is_exposed(*value)) {
        TRY(clear_aliases(storage_of(value), NULL));
        return detach_readers(value);
    }
    TRY(take_whole_storage(value));
    return begin_exposure(value, false);
}

/* Devices are not compared, because pinned and managed memory have one address on all of them. */
kiln_status expose_wrap(node **value) {
    TRY(begin_exposure(value, true));
    exposure *wrap = first_exposure;
    for (exposure *other = wrap->next; other; other = other->next)
        if (are_aliases(storage_of(value), storage_of(other->value)))
            wrap->has_aliases = other->has_aliases = true;
    return KILN_OK;
}

/* Freeing a handle cannot fail, so readers that cannot be moved keep the memory, and delay its release. */
static void abandon_wrap(node **value) {
    PUBLIC_CALL;
    error_checkpoint before;
    set_error_checkpoint(&before);
    if (detach_readers(value) != KILN_OK)
        log_message(KILN_LOG_WARNING, "pending expressions still read wrapped memory that was freed: %s",
                    kiln_last_error()->cause);
    return_to_error_checkpoint(&before);
}

void end_exposure(node **value) {
    exposure *ending = storage_of(value)->exposure;
    if (ending->is_wrap || ending->has_aliases) abandon_wrap(value);
    *ending->link = ending->next;
    if (ending->next) ending->next->link = ending->link;
    storage_of(value)->exposure = NULL;
    free(ending);
}

/* What the last sharer queued on the default stream must still come before Kiln's next use. */
void add_sharers(const node *exposed, int count) {
    storage *in = exposed->as.stored.in;
    in->sharers += count;
    set_buffer_shared(in->memory, in->sharers > 0);
    if (in->sharers > 0) return;
    error_checkpoint before;
    set_error_checkpoint(&before);
    follow_outside_stream(in->memory, NULL);
    return_to_error_checkpoint(&before);
}

/* No stream orders two devices, so the alias's own is waited for if it differs. */
static kiln_status clear_alias(node **alias, const storage *written) {
    device *owner = storage_of(alias)->owner;
    TRY(detach_readers(alias));
    return owner == written->owner ? KILN_OK : synchronize_stream(current_stream(owner));
}

kiln_status clear_aliases(const storage *written, node *source) {
    if (!written->exposure || !written->exposure->has_aliases) return KILN_OK;
    if (source) hold_node(source);
    kiln_status status = KILN_OK;
    for (const exposure *other = first_exposure; other && status == KILN_OK; other = other->next)
        if (are_aliases(written, storage_of(other->value))) status = clear_alias(other->value, written);
    if (source) drop_node(source);
    return status;
}
