/* The `cpu` back end: the interpreter, unchecked, on the host's own memory. */
#include "base/heap.h"
#include "device/interpreter/host.h"
#include "device/locks.h"

#include <string.h>

enum { SUBGROUP_WIDTH = 32 };

/* A stream runs one kernel at a time. */
typedef struct {
    lasting_lock lock;
    workspace space;
} cpu_stream;

static kiln_status open_cpu(int index, native_device *opened, device_abilities *abilities) {
    (void)index;
    *opened = NULL;
    *abilities = host_abilities("cpu", SUBGROUP_WIDTH);
    abilities->is_host_memory = true;
    abilities->libraries = LIBRARIES_HOST;
    return KILN_OK;
}

static kiln_status allocate_memory(native_device owner, size_t bytes, device_address *address) {
    (void)owner;
    return allocate_on_host(bytes, address);
}

static void release_memory(native_device owner, device_address address) {
    (void)owner;
    free((void *)(uintptr_t)address);
}

static kiln_status allocate_mapped(native_device owner, size_t bytes, void **host, device_address *address) {
    TRY(allocate_memory(owner, bytes, address));
    *host = memset((void *)(uintptr_t)*address, 0, bytes);
    return KILN_OK;
}

static kiln_status open_cpu_stream(native_device owner, native_stream *opened) {
    (void)owner;
    cpu_stream *made = allocate_zeroed(1, sizeof *made);
    if (!made) return KILN_ERROR_MEMORY;
    start_lock(&made->lock);
    *opened = made;
    return KILN_OK;
}

static kiln_status copy(native_stream on, device_address to, device_address from, size_t bytes,
                        copy_kind kind) {
    (void)on, (void)kind;
    if (bytes) memmove((void *)(uintptr_t)to, (const void *)(uintptr_t)from, bytes);
    return KILN_OK;
}

/* Another thread may be in the middle of a launch. */
static kiln_status synchronize(native_stream on) {
    cpu_stream *awaited = on;
    take_lock(&awaited->lock);
    drop_lock(&awaited->lock);
    return KILN_OK;
}

static kiln_status load_kernel(native_device owner, const prepared_kernel *code, native_kernel *loaded) {
    (void)owner;
    program *translated;
    TRY(translate_kernel(code->function, SUBGROUP_WIDTH, &translated));
    *loaded = translated;
    return KILN_OK;
}

static kiln_status launch(native_stream on, native_kernel loaded, const launch_extents *extents,
                          const uint64_t *arguments, int slot_count) {
    (void)slot_count;
    cpu_stream *running = on;
    take_lock(&running->lock);
    kiln_status status = run_program(loaded, extents, arguments, &running->space, NULL);
    drop_lock(&running->lock);
    return status;
}

const back_end cpu_back_end = {
    .name = "cpu",
    .dlpack_types = {DLPACK_CPU, DLPACK_CUDA_PINNED, DLPACK_ROCM_PINNED},
    .count_devices = count_one_device,
    .open_device = open_cpu,
    .allocate = allocate_memory,
    .release = release_memory,
    .allocate_mapped = allocate_mapped,
    .open_stream = open_cpu_stream,
    .copy = copy,
    .record_event = record_no_event,
    .wait_for_event = wait_for_no_event,
    .release_event = release_no_event,
    .synchronize = synchronize,
    .load_kernel = load_kernel,
    .launch = launch,
};
