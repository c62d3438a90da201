/* Buffers that code outside Kiln uses too, on streams of its own. */
#ifndef KILN_DEVICE_OUTSIDE_H
#define KILN_DEVICE_OUTSIDE_H

#include "device/device.h"

/* Later work on `later` waits for every use that Kiln has made of the buffer. */
kiln_status lend_buffer(buffer *lent, outside_stream later);
/* Kiln's later uses of the buffer wait for what is now queued on `earlier`. */
kiln_status follow_outside_stream(buffer *used, outside_stream earlier);
/* While a buffer is shared, each use of it is in order with the default stream, as if it ran there. */
void set_buffer_shared(buffer *of, bool is_shared);
/* Gives a wrapped buffer its `release`, for a caller that takes the memory only once nothing can fail. */
void set_buffer_release(buffer *wrapped, void (*release)(void *context), void *context);

/* A buffer of `host`, a device whose memory is the host's, that `reader` copies at full speed. */
kiln_status allocate_pinned_buffer(device *host, device *reader, size_t bytes, buffer **allocated);
kiln_status allocate_unified_buffer(device *owner, size_t bytes, buffer **allocated);

typedef struct {
    int32_t type, id;
} dlpack_device;

dlpack_device dlpack_device_of(const device *asked);
kiln_status find_dlpack_device(dlpack_device wanted, device **found);

#endif
