/* Devices, streams, buffers and kernels, as the layers above see them. Every function is thread-safe. */
#ifndef KILN_DEVICE_DEVICE_H
#define KILN_DEVICE_DEVICE_H

#include "device/back_end.h"

/* Devices, their default streams and their kernels last as long as the process. */
typedef struct device device;
typedef struct stream stream;
typedef struct kernel kernel;
typedef struct buffer buffer;

/* Opens it on first use. "cuda" or "hip" alone is the best of its kind. */
kiln_status find_device(const char *name, device **found);
/* NULL is the current one. */
kiln_status find_device_or_current(const char *name, device **found);
/* This thread's. */
kiln_status current_device(device **current);
stream *current_stream(device *owner);
/* One more, for work that may overlap that of the others. It too lasts as long as the process. */
enum { MAX_STREAMS = 64 };
kiln_status add_stream(device *owner, stream **opened);
device *stream_device(const stream *of);
int stream_number(const stream *of);
const char *device_name(const device *named);
const device_abilities *abilities_of(const device *asked);
/* Those of a typical device of a target that need not be present. */
kiln_status abilities_of_target(const char *name, device_abilities *abilities);

/* ---- Buffers. Each has one owner, and remembers which streams use it: a read waits for its last write,
 * and a write or a reuse for every use. ---- */

/* From the pool, aligned to 256 bytes. `bytes` may be 0. */
kiln_status allocate_buffer(stream *on, size_t bytes, buffer **allocated);
/* Someone else's memory. `release`, which may be NULL, is called once the buffer is freed and work on it has
 * finished; it is not called if this fails. */
kiln_status wrap_buffer(device *owner, device_address address, size_t bytes, void (*release)(void *context),
                        void *context, buffer **wrapped);
/* Work in flight on it finishes safely. */
void free_buffer(buffer *unneeded);
device_address buffer_address(const buffer *of);
size_t buffer_bytes(const buffer *of);
device *buffer_device(const buffer *of);

/* The host memory is free for reuse on return. */
kiln_status upload(stream *on, buffer *to, size_t offset, const void *host, size_t bytes);
/* Waits, and like `synchronize_stream` reports a failed check. */
kiln_status download(stream *on, void *host, buffer *from, size_t offset, size_t bytes);
/* Between any two devices. `on` belongs to the device of `to`. */
kiln_status copy_buffer(stream *on, buffer *to, size_t to_offset, buffer *from, size_t from_offset,
                        size_t bytes);
/* Waits, then reports, once, the first check that failed in a kernel. */
kiln_status synchronize_stream(stream *on);

/* ---- Kernels ---- */

/* Compiles and loads `source`, unless the device already has a kernel with its fingerprint. */
kiln_status find_kernel(device *owner, const ir_function *source, kernel **found);

/* For a kernel with a group size of its own, when its launch adds this much shared memory. */
kiln_status measure_kernel(const kernel *code, uint32_t shared_bytes, kernel_demands *demands);
/* Fills an empty text with the machine code, on a device whose target is not the interpreter. */
kiln_status disassemble_kernel(device *owner, const prepared_kernel *code, text *out);
/* Kernels that print are launched between these two, so that no other thread drains their queue meanwhile.
 * The next wait writes what they leave there to standard output. */
kiln_status begin_printing(device *owner, device_address *address);
void end_printing(device *owner);

typedef struct {
    buffer *used;
    bool writes;
} buffer_use;

/* `arguments` holds the source's slots, with room for two more. `uses` lists the buffers they point into. */
kiln_status launch_kernel(stream *on, kernel *code, const launch_extents *extents, uint64_t *arguments,
                          const buffer_use *uses, int use_count);

#endif
