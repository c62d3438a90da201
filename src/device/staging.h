/* Copies between a GPU and ordinary host memory. A GPU reaches only pinned memory, and its driver passes any
 * other through a buffer of its own on one thread, at a fraction of the bus's speed. So copies are staged
 * here, large ones by several threads. */
#ifndef KILN_DEVICE_STAGING_H
#define KILN_DEVICE_STAGING_H

#include "device/back_end.h"

#include <pthread.h>

/* From this size on, staging is faster than a driver. */
enum { LARGE_COPY_BYTES = 32 << 20 };

typedef struct {
    bool is_upload;
    char *host;
    device_address address;
    size_t bytes;
} host_copy;

static inline host_copy describe_host_copy(device_address to, device_address from, size_t bytes,
                                           copy_kind kind) {
    bool is_upload = kind == COPY_TO_DEVICE;
    return (host_copy){is_upload, (char *)(uintptr_t)(is_upload ? from : to), is_upload ? to : from, bytes};
}

/* What staging needs beyond a `back_end`. Each is called between its `enter` and `leave`, and none but the
 * last waits. */
typedef struct {
    const back_end *driver;
    kiln_status (*start_copy)(outside_stream on, host_copy copied);
    kiln_status (*create_event)(native_event *created);
    kiln_status (*record_event)(native_event recorded, outside_stream on);
    kiln_status (*synchronize_event)(native_event awaited);
} staging_calls;

/* One device's pinned memory for staging, which is made when first needed, and kept. */
typedef struct {
    const staging_calls *calls;
    native_device owner;
    pthread_mutex_t lock;
    struct stage *idle;
} stage_pool;

void start_stage_pool(stage_pool *pool, const staging_calls *calls, native_device owner);

/* Both are done with the host's memory when they return. The first waits for the stream; the second, for an
 * upload, only until there is room for the last piece. */
kiln_status copy_directly(const stage_pool *pool, native_stream on, host_copy copied);
kiln_status copy_in_stages(stage_pool *pool, native_stream on, host_copy copied);

#endif
