/* Buffers, and copies to, from and between them. */
#include "device/outside.h"
#include "device/state.h"

/* A copy between two devices that the host cannot address goes through this much host memory. */
enum { RELAY_BYTES = 16 << 20 };

typedef struct {
    buffer wrapper;
    void (*release)(void *context);
    void *context;
} wrapped_buffer;

device_address buffer_address(const buffer *of) { return of->address; }
size_t buffer_bytes(const buffer *of) { return of->bytes; }
device *buffer_device(const buffer *of) { return of->owner; }

kiln_status allocate_buffer(stream *on, size_t bytes, buffer **allocated) {
    device *owner = on->owner;
    TRY(check_not_forked(owner));
    buffer *taken;
    take_lock(&owner->lock);
    kiln_status status = take_from_pool(owner, bytes, &taken);
    drop_lock(&owner->lock);
    TRY(status);
    count_bytes_in_use((int64_t)bytes);
    status = order_use(on, taken, true);
    if (status == KILN_OK)
        *allocated = taken;
    else
        free_buffer(taken);
    return status;
}

kiln_status wrap_buffer(device *owner, device_address address, size_t bytes, void (*release)(void *context),
                        void *context, buffer **wrapped) {
    TRY(check_not_forked(owner));
    wrapped_buffer *made = allocate(sizeof *made);
    if (!made) return KILN_ERROR_MEMORY;
    uint64_t first = owner->streams[0].bit;
    *made = (wrapped_buffer){{owner, address, bytes, .writer = first, .users = first}, release, context};
    kiln_status status = owner->driver->adopt ? owner->driver->adopt(owner->native, address, bytes) : KILN_OK;
    if (status == KILN_OK)
        *wrapped = &made->wrapper;
    else
        free(made);
    return status;
}

void set_buffer_release(buffer *wrapped, void (*release)(void *context), void *context) {
    wrapped_buffer *whole = (wrapped_buffer *)wrapped;
    whole->release = release;
    whole->context = context;
}

static void free_wrapped(wrapped_buffer *unneeded) {
    const buffer *wrapper = &unneeded->wrapper;
    const device *owner = wrapper->owner;
    finish_uses(wrapper);
    if (owner->driver->disown && !is_lost_to_fork(owner))
        owner->driver->disown(owner->native, wrapper->address, wrapper->bytes);
    if (unneeded->release) unneeded->release(unneeded->context);
    free(unneeded);
}

void free_buffer(buffer *unneeded) {
    if (!unneeded) return;
    if (unneeded->borrowers) recall_buffer(unneeded);
    if (!unneeded->slab) {
        free_wrapped((wrapped_buffer *)unneeded);
        return;
    }
    device *owner = unneeded->owner;
    count_bytes_in_use(-(int64_t)unneeded->bytes);
    take_lock(&owner->lock);
    return_to_pool(unneeded);
    drop_lock(&owner->lock);
}

/* ---- Copies ---- */

static kiln_status begin_copy(stream *on, buffer *used, size_t offset, size_t bytes, bool writes) {
    TRY(check_not_forked(on->owner));
    if (used->owner != on->owner || offset > used->bytes || bytes > used->bytes - offset)
        return fail_internally(
            cause("a copy on %s covers %zu bytes from offset %zu of a buffer of %zu bytes on %s",
                  on->owner->name, bytes, offset, used->bytes, used->owner->name));
    return order_use(on, used, writes);
}

static kiln_status write_buffer(stream *on, buffer *to, size_t offset, const void *host, size_t bytes) {
    TRY(begin_copy(on, to, offset, bytes, true));
    if (!bytes) return KILN_OK;
    return on->owner->driver->copy(on->native, to->address + offset, (uintptr_t)host, bytes, COPY_TO_DEVICE);
}

static kiln_status read_buffer(stream *on, void *host, buffer *from, size_t offset, size_t bytes) {
    TRY(begin_copy(on, from, offset, bytes, false));
    if (!bytes) return synchronize_stream(on);
    return end_wait(on, on->owner->driver->copy(on->native, (uintptr_t)host, from->address + offset, bytes,
                                                COPY_TO_HOST));
}

static kiln_status counted(kiln_status status) {
    if (status == KILN_OK) count_one(COUNT_COPIES);
    return status;
}

kiln_status upload(stream *on, buffer *to, size_t offset, const void *host, size_t bytes) {
    return counted(write_buffer(on, to, offset, host, bytes));
}

kiln_status download(stream *on, void *host, buffer *from, size_t offset, size_t bytes) {
    return counted(read_buffer(on, host, from, offset, bytes));
}

/* Waits until the host itself may use the buffer's memory. */
static kiln_status reach_from_host(stream *on, buffer *used, size_t offset, size_t bytes, bool writes,
                                   void **host) {
    TRY(begin_copy(on, used, offset, bytes, writes));
    *host = (void *)(uintptr_t)(used->address + offset);
    return synchronize_stream(on);
}

static kiln_status relay(stream *on, buffer *to, size_t to_offset, buffer *from, size_t from_offset,
                         size_t bytes) {
    size_t piece = bytes < RELAY_BYTES ? bytes : RELAY_BYTES;
    void *host = allocate(piece);
    kiln_status status = host ? KILN_OK : KILN_ERROR_MEMORY;
    for (size_t done = 0; done < bytes && status == KILN_OK; done += piece) {
        if (piece > bytes - done) piece = bytes - done;
        status = read_buffer(current_stream(from->owner), host, from, from_offset + done, piece);
        if (status == KILN_OK) status = write_buffer(on, to, to_offset + done, host, piece);
    }
    free(host);
    return status;
}

static kiln_status copy_between_devices(stream *on, buffer *to, size_t to_offset, buffer *from,
                                        size_t from_offset, size_t bytes) {
    stream *source = current_stream(from->owner);
    void *host;
    if (from->owner->abilities.is_host_memory) {
        TRY(reach_from_host(source, from, from_offset, bytes, false, &host));
        return write_buffer(on, to, to_offset, host, bytes);
    }
    if (!to->owner->abilities.is_host_memory) return relay(on, to, to_offset, from, from_offset, bytes);
    TRY(reach_from_host(on, to, to_offset, bytes, true, &host));
    return read_buffer(source, host, from, from_offset, bytes);
}

kiln_status copy_buffer(stream *on, buffer *to, size_t to_offset, buffer *from, size_t from_offset,
                        size_t bytes) {
    if (from->owner != to->owner)
        return counted(copy_between_devices(on, to, to_offset, from, from_offset, bytes));
    TRY(begin_copy(on, from, from_offset, bytes, false));
    TRY(begin_copy(on, to, to_offset, bytes, true));
    if (!bytes) return KILN_OK;
    TRY(on->owner->driver->copy(on->native, to->address + to_offset, from->address + from_offset, bytes,
                                COPY_ON_DEVICE));
    TRY(announce_use(on, from));
    return announce_use(on, to);
}
