/* Streams: ordering their uses of a buffer, and waiting for them. */
#include "device/state.h"

stream *current_stream(device *owner) { return &owner->streams[0]; }
device *stream_device(const stream *of) { return of->owner; }

kiln_status start_stream(device *owner, stream **started) {
    int number = owner->stream_count;
    if (number == MAX_STREAMS)
        return fail(KILN_ERROR_UNSUPPORTED,
                    cause("%s already has %d streams, which is the limit", owner->name, number),
                    "Reuse one of them.");
    stream *added = &owner->streams[number];
    *added = (stream){.owner = owner, .bit = (uint64_t)1 << number};
    TRY(owner->driver->open_stream(owner->native, &added->native));
    owner->stream_count++;
    *started = added;
    return KILN_OK;
}

kiln_status add_stream(device *owner, stream **opened) {
    TRY(check_not_forked(owner));
    take_lock(&opening_lock);
    kiln_status status = start_stream(owner, opened);
    drop_lock(&opening_lock);
    return status;
}

/* ---- Order ---- */

/* An event is recorded only now that one is needed. It comes later than it might, which is always safe. */
static kiln_status wait_for_streams(stream *on, uint64_t awaited) {
    const back_end *driver = on->owner->driver;
    for (awaited &= ~on->bit; awaited; awaited &= awaited - 1) {
        native_event event;
        TRY(driver->record_event(on->owner->streams[__builtin_ctzll(awaited)].native, &event));
        kiln_status status = driver->wait_for_event(on->native, event);
        driver->release_event(event);
        TRY(status);
    }
    return KILN_OK;
}

kiln_status order_across_streams(stream *on, buffer *used, bool writes) {
    take_lock(&on->owner->lock);
    kiln_status status = wait_for_streams(on, writes                  ? used->users
                                              : used->users & on->bit ? 0
                                                                      : used->writer);
    if (status == KILN_OK) {
        used->users = writes ? on->bit : used->users | on->bit;
        if (writes) used->writer = on->bit;
    }
    drop_lock(&on->owner->lock);
    return status;
}

/* ---- Waiting ---- */

static void defer_last_error(device *on) {
    take_lock(&on->lock);
    if (!on->has_deferred) save_error(&on->deferred);
    on->has_deferred = true;
    drop_lock(&on->lock);
}

void finish_uses(const buffer *used) {
    device *owner = used->owner;
    if (is_lost_to_fork(owner)) return;
    error_checkpoint checkpoint;
    set_error_checkpoint(&checkpoint);
    for (uint64_t left = used->users; left; left &= left - 1)
        if (owner->driver->synchronize(owner->streams[__builtin_ctzll(left)].native) != KILN_OK)
            defer_last_error(owner);
    return_to_error_checkpoint(&checkpoint);
}

/* A kernel that another thread launched may have claimed the record and not yet filled it. */
static void let_record_settle(device *on) {
    error_checkpoint checkpoint;
    set_error_checkpoint(&checkpoint);
    for (int i = 0; i < on->stream_count; i++) on->driver->synchronize(on->streams[i].native);
    return_to_error_checkpoint(&checkpoint);
}

/* A failed check goes before what `sim` caught since, because the store that it skipped is the usual cause.
 */
static kiln_status take_failure(device *on, kiln_status waited) {
    if (atomic_exchange(&on->has_deferred, false)) waited = raise_error(&on->deferred);
    if (!on->fault->claimed || (waited != KILN_OK && waited != KILN_ERROR_ASSERTION)) return waited;
    let_record_settle(on);
    fault_record record = *on->fault;
    on->fault->claimed = 0;
    return report_failed_check(on, &record);
}

kiln_status end_wait(stream *on, kiln_status waited) {
    device *owner = on->owner;
    if (has_printed(owner)) {
        take_lock(&owner->print_lock);
        let_record_settle(owner);
        drain_print_queue(owner);
        drop_lock(&owner->print_lock);
    }
    if (!owner->fault->claimed && !owner->has_deferred) return waited;
    take_lock(&owner->lock);
    kiln_status status = take_failure(owner, waited);
    drop_lock(&owner->lock);
    return status;
}

kiln_status synchronize_stream(stream *on) {
    TRY(check_not_forked(on->owner));
    return end_wait(on, on->owner->driver->synchronize(on->native));
}
