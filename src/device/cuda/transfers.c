/* Copies. The GPU reaches only pinned host memory, and the driver passes any other through a buffer of its
 * own on one thread, at a fraction of the bus's speed. So large copies are staged here, by several threads.
 */
#include "device/cuda/device.h"

#include "base/error.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    PIECE_BYTES = 2 << 20,
    BYTES_PER_THREAD = 16 << 20, /* Enough to repay starting a thread and pinning its pieces. */
    MOST_THREADS = 12,
    INLINE_UPLOAD_BYTES = 64 << 10 /* The driver puts this much in the stream itself, and never waits. */
};

/* One thread's pinned memory: it copies to or from one piece while the GPU does the other. */
typedef struct cuda_stage {
    char *pieces;
    cuda_handle piece_is_done[2];
    int turn;
    struct cuda_stage *next;
} cuda_stage;

typedef struct {
    const cuda_stream *stream;
    copy_kind kind;
    char *host;
    cuda_address address;
    size_t bytes;
    atomic_size_t claimed_bytes;
    atomic_bool failed;
    saved_error first_failure;
} transfer;

/* ---- Stages are made when first needed, and kept. Without one a copy is only slower. ---- */

static cuda_stage *make_stage(void) {
    cuda_stage *stage = calloc(1, sizeof *stage);
    void *pieces;
    if (!stage || cuda.allocate_pinned(&pieces, (size_t)2 * PIECE_BYTES, 0) != CUDA_SUCCESS) {
        free(stage);
        return NULL;
    }
    stage->pieces = pieces;
    int made = 0;
    while (made < 2 &&
           cuda.create_event(&stage->piece_is_done[made], CUDA_EVENT_WITHOUT_TIMING) == CUDA_SUCCESS)
        made++;
    if (made == 2) return stage;
    if (made) cuda.destroy_event(stage->piece_is_done[0]);
    cuda.release_pinned(pieces);
    free(stage);
    return NULL;
}

static cuda_stage *take_stage(cuda_device *card) {
    pthread_mutex_lock(&card->stage_lock);
    cuda_stage *stage = card->idle_stages;
    if (stage) card->idle_stages = stage->next;
    pthread_mutex_unlock(&card->stage_lock);
    return stage ? stage : make_stage();
}

static void return_stage(cuda_device *card, cuda_stage *stage) {
    pthread_mutex_lock(&card->stage_lock);
    stage->next = card->idle_stages;
    card->idle_stages = stage;
    pthread_mutex_unlock(&card->stage_lock);
}

/* ---- One thread's share. Every piece goes on the caller's stream, which keeps it in order. ---- */

typedef struct {
    size_t offset, bytes; /* No bytes when the transfer has no more. */
    char *pinned;
    cuda_handle is_done;
} piece;

static piece claim_piece(transfer *whole, cuda_stage *stage) {
    size_t offset = atomic_fetch_add(&whole->claimed_bytes, PIECE_BYTES);
    if (offset >= whole->bytes || whole->failed) return (piece){0};
    stage->turn = !stage->turn;
    return (piece){offset, (size_t)smaller(PIECE_BYTES, (int64_t)(whole->bytes - offset)),
                   stage->pieces + (size_t)stage->turn * PIECE_BYTES, stage->piece_is_done[stage->turn]};
}

static kiln_status upload_pieces(transfer *whole, cuda_stage *stage) {
    cuda_handle stream = whole->stream->handle;
    for (piece next; (next = claim_piece(whole, stage)).bytes;) {
        TRY(CUDA_CALL(synchronize_event, next.is_done));
        memcpy(next.pinned, whole->host + next.offset, next.bytes);
        TRY(CUDA_CALL(copy_to_device, whole->address + next.offset, next.pinned, next.bytes, stream));
        TRY(CUDA_CALL(record_event, next.is_done, stream));
    }
    return KILN_OK;
}

static kiln_status request_piece(const transfer *whole, piece wanted) {
    cuda_handle stream = whole->stream->handle;
    /* An upload on another stream may still be reading it. */
    TRY(CUDA_CALL(synchronize_event, wanted.is_done));
    TRY(CUDA_CALL(copy_to_host, wanted.pinned, whole->address + wanted.offset, wanted.bytes, stream));
    return CUDA_CALL(record_event, wanted.is_done, stream);
}

static kiln_status download_pieces(transfer *whole, cuda_stage *stage) {
    piece arriving = {0};
    do {
        piece next = claim_piece(whole, stage);
        if (next.bytes) TRY(request_piece(whole, next));
        if (arriving.bytes) {
            TRY(CUDA_CALL(synchronize_event, arriving.is_done));
            memcpy(whole->host + arriving.offset, arriving.pinned, arriving.bytes);
        }
        arriving = next;
    } while (arriving.bytes);
    return KILN_OK;
}

static kiln_status move_pieces(transfer *whole) {
    cuda_device *card = whole->stream->owner;
    cuda_stage *stage = take_stage(card);
    if (!stage) return KILN_OK;
    kiln_status status =
        whole->kind == COPY_TO_DEVICE ? upload_pieces(whole, stage) : download_pieces(whole, stage);
    return_stage(card, stage);
    return status;
}

static void *do_share(void *context) {
    transfer *whole = context;
    kiln_status status = enter_context(whole->stream->owner);
    if (status == KILN_OK) status = leave_context(move_pieces(whole));
    if (status != KILN_OK && !atomic_exchange(&whole->failed, true)) save_error(&whole->first_failure);
    return NULL;
}

/* ---- Whole copies ---- */

static int count_threads(size_t bytes) {
    int64_t worthwhile = smaller(MOST_THREADS, (int64_t)(bytes / BYTES_PER_THREAD));
    cpu_set_t allowed;
    if (worthwhile > 1 && sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        worthwhile = smaller(worthwhile, CPU_COUNT(&allowed));
    return (int)larger(1, worthwhile);
}

/* Returns how many started. They leave the program's signals to its own threads, but for faults of their own,
 * which a program may use to map its memory lazily. */
static int start_threads(pthread_t *threads, int count, transfer *whole) {
    if (!count) return 0;
    sigset_t blocked, previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    int started = 0;
    while (started < count && pthread_create(&threads[started], NULL, do_share, whole) == 0) started++;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

static kiln_status copy_directly(const cuda_stream *stream, copy_kind kind, char *host, cuda_address address,
                                 size_t bytes, bool waits) {
    if (kind == COPY_TO_DEVICE)
        TRY(CUDA_CALL(copy_to_device, address, host, bytes, stream->handle));
    else
        TRY(CUDA_CALL(copy_to_host, host, address, bytes, stream->handle));
    return waits ? CUDA_CALL(synchronize_stream, stream->handle) : KILN_OK;
}

static kiln_status copy_in_stages(const cuda_stream *stream, copy_kind kind, char *host, cuda_address address,
                                  size_t bytes) {
    transfer whole = {.stream = stream, .kind = kind, .host = host, .address = address, .bytes = bytes};
    pthread_t threads[MOST_THREADS];
    int started = start_threads(threads, count_threads(bytes) - 1, &whole);
    do_share(&whole);
    for (int i = 0; i < started; i++) pthread_join(threads[i], NULL);
    if (whole.failed) return raise_error(&whole.first_failure);
    bool had_a_stage = whole.claimed_bytes > 0;
    return had_a_stage ? KILN_OK : copy_directly(stream, kind, host, address, bytes, true);
}

/* Pinned or managed memory, which the GPU reads only when the stream gets to the copy. */
static bool is_known_to_driver(const void *host) {
    int attribute = CUDA_POINTER_MEMORY_TYPE;
    unsigned type = 0;
    void *value = &type;
    return cuda.describe_pointer(1, &attribute, &value, (uintptr_t)host) == CUDA_SUCCESS && type != 0;
}

static kiln_status copy_with_host(const cuda_stream *stream, copy_kind kind, char *host, cuda_address address,
                                  size_t bytes) {
    if (is_known_to_driver(host)) return copy_directly(stream, kind, host, address, bytes, true);
    bool is_large = bytes >= (size_t)2 * BYTES_PER_THREAD;
    bool driver_would_wait = kind == COPY_TO_DEVICE && bytes > INLINE_UPLOAD_BYTES &&
                             cuda.query_stream(stream->handle) == CUDA_NOT_READY;
    if (is_large || driver_would_wait) return copy_in_stages(stream, kind, host, address, bytes);
    return copy_directly(stream, kind, host, address, bytes, kind == COPY_TO_HOST);
}

kiln_status cuda_copy(native_stream on, device_address to, device_address from, size_t bytes,
                      copy_kind kind) {
    const cuda_stream *stream = on;
    if (!bytes) return KILN_OK;
    TRY(enter_context(stream->owner));
    if (kind == COPY_ON_DEVICE)
        return leave_context(CUDA_CALL(copy_on_device, to, from, bytes, stream->handle));
    bool is_upload = kind == COPY_TO_DEVICE;
    return leave_context(copy_with_host(stream, kind, (char *)(uintptr_t)(is_upload ? from : to),
                                        is_upload ? to : from, bytes));
}
