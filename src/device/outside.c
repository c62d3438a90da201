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
    return order_outside_use(*on, used);
}

static bool is_default_stream(outside_stream tested) { return (uintptr_t)tested <= 1; }

kiln_status lend_buffer(buffer *lent, outside_stream later) {
    stream *on;
    TRY(check_not_recording("an array cannot be lent to other code"));
    TRY(stand_in_for_outside(lent, &on));
    if (later && later == on->lent_as) return KILN_OK;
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
    if (!earlier || earlier != on->lent_as) TRY(order_with_outside(on, earlier, OUTSIDE_FIRST));
    return order_outside_use(on, used);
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

static void release_pinned_block(void *context) {
    buffer *mirror = context;
    mirror->owner->driver->release_pinned(mirror->owner->native, (void *)(uintptr_t)mirror->address);
    free(mirror);
}

kiln_status allocate_pinned_buffer(device *host, device *reader, size_t bytes, buffer **allocated) {
    if (!reader->driver->allocate_pinned || bytes == 0)
        return allocate_from_pool(current_stream(host), bytes, allocated);
    void *memory;
    TRY(check_not_forked(reader));
    TRY(reader->driver->allocate_pinned(reader->native, bytes, &memory));
    buffer *mirror = allocate(sizeof *mirror);
    if (!mirror) {
        reader->driver->release_pinned(reader->native, memory);
        return KILN_ERROR_MEMORY;
    }
    *mirror =
        (buffer){.owner = reader, .address = (uintptr_t)memory, .bytes = bytes, .is_always_noted = true};
    kiln_status status = wrap_buffer(host, mirror->address, bytes, release_pinned_block, mirror, allocated);
    if (status == KILN_OK)
        (*allocated)->mirror = mirror;
    else
        release_pinned_block(mirror);
    return status;
}

/* ---- Unified memory ---- */

static void release_unified_block(void *context) {
    const buffer *block = context;
    block->owner->driver->release(block->owner->native, block->address);
}

/* The devices that have no such memory are the host's own, or simulated in it. */
kiln_status allocate_unified_buffer(device *owner, size_t bytes, buffer **allocated) {
    if (!owner->driver->allocate_unified || bytes == 0)
        return allocate_from_pool(current_stream(owner), bytes, allocated);
    device_address address;
    TRY(check_not_forked(owner));
    TRY(owner->driver->allocate_unified(owner->native, bytes, &address));
    kiln_status status = wrap_buffer(owner, address, bytes, NULL, NULL, allocated);
    if (status == KILN_OK)
        set_buffer_release(*allocated, release_unified_block, *allocated);
    else
        owner->driver->release(owner->native, address);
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
        snprintf(name, sizeof name, "%s:%d", (*driver)->name,
                 (*driver)->dlpack_types[0] == DLPACK_CPU ? 0 : wanted.id);
        return find_device(name, found);
    }
    return fail(KILN_ERROR_UNSUPPORTED, cause("Kiln has no device of DLPack's type %d", wanted.type),
                "Move the array to the host or to a GPU that `kiln info` lists.");
}
