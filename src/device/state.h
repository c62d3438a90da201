/* What the files of the generic device layer share. */
#ifndef KILN_DEVICE_STATE_H
#define KILN_DEVICE_STATE_H

#include "base/error.h"
#include "base/heap.h"
#include "base/table.h"
#include "device/locks.h"
#include "device/pool.h"
#include "ir/print_queue.h"

#include <stdatomic.h>

struct stream {
    device *owner;
    native_stream native;
    uint64_t bit; /* Stands for it in a buffer's sets of streams. */
    void *libraries[COMPONENT_COUNT];
};

struct device {
    const back_end *driver;
    int index;
    char name[24];
    int fork_depth; /* Of the process that started its driver. */
    enum { DEVICE_LISTED, DEVICE_LOCKS_STARTED, DEVICE_CONNECTED, DEVICE_OPEN } stage;
    _Atomic(device *) next_open;

    native_device native;
    device_abilities abilities;
    volatile fault_record *fault;
    device_address fault_address;
    _Atomic(print_queue *) printed; /* NULL until a kernel that prints is launched. */
    device_address printed_address;
    native_kernel trial_kernel;
    stream streams[MAX_STREAMS];
    atomic_int stream_count;

    lasting_lock compile_lock; /* Lets each kernel be compiled once, without holding up the rest. */
    lasting_lock print_lock;   /* Keeps a printing kernel from starting while the queue is drained. */
    lasting_lock lock;         /* Guards what follows, and the streams of buffers. */
    pool memory;
    table kernels;
    const kernel *newest_kernel;
    saved_error deferred; /* Met where it could not be reported, and kept for the next wait. */
    atomic_bool has_deferred;
};

/* ---- devices.c ---- */

/* The devices of `back_ends[number]`. Call these two with `opening_lock` held. */
kiln_status list_devices(int number, device **devices, int *count);
kiln_status open_listed_device(device *listed);
static inline int index_in_turn(const back_end *driver, int turn) {
    return driver->device_in_turn ? driver->device_in_turn(turn) : turn;
}
/* The start of the list that `next_open` continues. */
device *first_open_device(void);

static inline bool is_lost_to_fork(const device *asked) {
    return asked->driver->is_gpu && asked->fork_depth != fork_depth;
}
kiln_status fail_for_fork(const device *lost);
static inline kiln_status check_not_forked(const device *asked) {
    return is_lost_to_fork(asked) ? fail_for_fork(asked) : KILN_OK;
}

/* ---- outside.c ---- */

kiln_status follow_default_stream(stream *on);
kiln_status precede_default_stream(stream *on);
/* Keeps the next owner of a buffer that was lent from meeting its borrowers' work. */
void recall_buffer(buffer *lent);

/* ---- streams.c ---- */

/* Call it with `opening_lock` held. */
kiln_status start_stream(device *owner, stream **started);
kiln_status order_across_streams(stream *on, buffer *used, bool writes);
/* Makes the stream wait for the work of others that this use must follow. A buffer starts out as written by
 * the first stream, so while there is no other there is nothing to note. */
static inline kiln_status order_use(stream *on, buffer *used, bool writes) {
    if (used->is_shared) TRY(follow_default_stream(on));
    return on->owner->stream_count == 1 ? KILN_OK : order_across_streams(on, used, writes);
}
/* Call it once a use has been queued. */
static inline kiln_status announce_use(stream *on, const buffer *used) {
    return used->is_shared ? precede_default_stream(on) : KILN_OK;
}
/* Waits for all work on the buffer. A failure is left for the next wait to report. */
void finish_uses(const buffer *used);
/* Ends a wait on the stream whose outcome was `waited`, and gives the failure to report, if there is one. */
kiln_status end_wait(stream *on, kiln_status waited);

/* ---- kernels.c ---- */

/* Past the cache and the counters. `memory` holds `prepared`. */
kiln_status load_source(device *owner, arena *memory, const ir_function *source, prepared_kernel *prepared,
                        native_kernel *loaded);
/* Call it with the device's lock held. */
kiln_status report_failed_check(const device *on, const fault_record *record);

/* ---- printing.c ---- */

static inline bool has_printed(const device *asked) {
    const volatile print_queue *queue = asked->printed;
    return queue && queue->claimed;
}
/* Call it with `print_lock` held, once the device's streams are idle. */
void drain_print_queue(device *owner);

/* ---- trial.c ---- */

/* Proves that the device runs a kernel and gives the right answer. */
kiln_status try_device(device *tried);

/* ---- stats.c ---- */

typedef enum { COUNT_LAUNCHES, COUNT_COMPILATIONS, COUNT_COPIES, COUNTER_COUNT } counter;
void count_one(counter counted);
void count_bytes_in_use(int64_t change);

#endif
