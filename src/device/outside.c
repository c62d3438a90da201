#include "device/outside.h"

#include "device/back_ends.h"
#include "device/state.h"

#include <stdio.h>

/* ---- Order ---- */

static kiln_status order_with_outside(stream *own, outside_stream other, stream_order order) {
    const back_end *driver = own->owner->driver;
    TRY(check_not_forked(own->owner));
    return driver->order_with_outside ? driver->order_with_outside(own->native, other, order) : KILN_OK;
}

kiln_status follow_default_stream(stream *on) { return order_with_outside(on, NULL, OUTSIDE_FIRST); }

kiln_status precede_default_stream(stream *on) { return order_with_outside(on, NULL, OUTSIDE_LAST); }

/* Outside work counts as a write on the current stream, so Kiln's other streams order themselves by it. */
static kiln_status stand_in_for_outside(buffer *used, stream **on) {
    *on = current_stream(used->owner);
    TRY(check_not_forked(used->owner));
    return order_across_streams(*on, used, true);
}

static bool is_default_stream(outside_stream tested) { return (uintptr_t)tested <= 1; }

kiln_status lend_buffer(buffer *lent, outside_stream later) {
    stream *on;
    TRY(stand_in_for_outside(lent, &on));
    if (later != UNORDERED_STREAM) TRY(order_with_outside(on, later, OUTSIDE_LAST));
    lent->borrowers |= is_default_stream(later) ? BORROWED_BY_DEFAULT_STREAM : BORROWED_BY_OTHER_STREAMS;

    /* A device that checks accesses cannot see outside writes, so it takes everything as written. */
    const device *owner = lent->owner;
    if (!owner->abilities.checks_accesses) return KILN_OK;
    TRY(owner->driver->adopt(owner->native, lent->address, lent->bytes));
    owner->driver->disown(owner->native, lent->address, lent->bytes);
    return KILN_OK;
}

kiln_status follow_outside_stream(buffer *used, outside_stream earlier) {
    if (earlier == UNORDERED_STREAM) return KILN_OK;
    stream *on;
    TRY(stand_in_for_outside(used, &on));
    return order_with_outside(on, earlier, OUTSIDE_FIRST);
}

void set_buffer_shared(buffer *of, bool is_shared) { of->is_shared = is_shared; }

/* A borrower's own stream may have been destroyed by now, so the whole device is waited for, as by cudaFree.
 * Either step fails only on a device that is lost, which the next wait reports. */
void recall_buffer(buffer *lent) {
    const device *owner = lent->owner;
    error_checkpoint checkpoint;
    set_error_checkpoint(&checkpoint);
    if (!(lent->borrowers & BORROWED_BY_OTHER_STREAMS))
        follow_outside_stream(lent, NULL);
    else if (owner->driver->synchronize_device)
        owner->driver->synchronize_device(owner->native);
    return_to_error_checkpoint(&checkpoint);
    lent->borrowers = 0;
}

/* ---- Pinned memory ---- */

typedef struct {
    const device *reader;
    void *memory;
} pinned_block;

static void release_pinned_block(void *context) {
    pinned_block *block = context;
    block->reader->driver->release_pinned(block->reader->native, block->memory);
    free(block);
}

kiln_status allocate_pinned_buffer(device *host, device *reader, size_t bytes, buffer **allocated) {
    if (!reader->driver->allocate_pinned || bytes == 0)
        return allocate_buffer(current_stream(host), bytes, allocated);
    pinned_block *block = allocate(sizeof *block);
    if (!block) return KILN_ERROR_MEMORY;
    block->reader = reader;
    kiln_status status = reader->driver->allocate_pinned(reader->native, bytes, &block->memory);
    if (status != KILN_OK) {
        free(block);
        return status;
    }
    status = wrap_buffer(host, (uintptr_t)block->memory, bytes, release_pinned_block, block, allocated);
    if (status != KILN_OK) release_pinned_block(block);
    return status;
}

/* ---- DLPack's names for devices ---- */

dlpack_device dlpack_device_of(const device *asked) {
    return (dlpack_device){asked->driver->dlpack_types[0], asked->index};
}

static bool answers_to(const back_end *driver, int32_t type) {
    for (size_t i = 0; i < COUNT_OF(driver->dlpack_types); i++)
        if (type != 0 && driver->dlpack_types[i] == type) return true;
    return false;
}

kiln_status find_dlpack_device(dlpack_device wanted, device **found) {
    for (const back_end *const *driver = back_ends; *driver; driver++) {
        if (!answers_to(*driver, wanted.type)) continue;
        char name[32];
        snprintf(name, sizeof name, "%s:%d", (*driver)->name, (*driver)->is_gpu ? wanted.id : 0);
        return find_device(name, found);
    }
    return fail(KILN_ERROR_UNSUPPORTED, cause("Kiln has no device of DLPack's type %d", wanted.type),
                "Move the array to the host or to a GPU that `kiln info` lists.");
}
