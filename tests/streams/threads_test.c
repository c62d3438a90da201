/* Threads that share arrays, each on a stream of its own. CI also runs this under ThreadSanitizer. */
#include "support/arrays.h"

#include <pthread.h>

enum { THREADS = 8 };

typedef struct {
    const char *device;
    int number, rounds;
    int64_t length;
    kiln_array *ones, *rows, *total;
    const char *failure;
} worker;

/* Each row is only ever whole, so a neighbour that sees two values in one has overtaken a write. */
static const char *do_round(const worker *w, int round) {
    KILN_SCOPE;
    kiln_array *own = kiln_slice(w->rows, "%d", w->number),
               *other = kiln_slice(w->rows, "%d", (w->number + 1) % THREADS);
    if (kiln_exec("$1 += $2", own, w->ones) != KILN_OK) return "a write failed";
    kiln_array *seen = kiln_copy(other);
    if (kiln_item(kiln_expr("max(seen) - min(seen)", seen)) != 0) return "a row was half written";
    if (kiln_item(kiln_sum(own, KILN_ALL_AXES)) != (double)w->length * (round + 1)) return "a write was lost";
    float number = (float)w->number;
    kiln_array *uploaded = kiln_from_host(&number, KILN_SHAPE(1), KILN_F32);
    return kiln_assign(kiln_slice(w->total, "%d:%d", w->number, w->number + 1), uploaded) ? "an upload failed"
                                                                                          : NULL;
}

static const char *replay_rounds(const worker *w) {
    KILN_SCOPE;
    kiln_array *count = kiln_zeros(KILN_SHAPE(w->length), KILN_F32);
    kiln_recording *step = NULL;
    if (kiln_begin_recording() != KILN_OK) return "a recording did not begin";
    kiln_status status = kiln_exec("$1 += $2; $1 += 1", count, w->ones);
    if (kiln_end_recording(&step) != KILN_OK || status != KILN_OK) return "a recording failed";
    for (int round = 1; round < w->rounds && status == KILN_OK; round++) status = kiln_replay(step);
    kiln_free_recording(step);
    return status == KILN_OK && kiln_item(kiln_min(count, KILN_ALL_AXES)) == 2 * w->rounds
               ? NULL
               : "a replay was lost";
}

static void *work(void *context) {
    worker *w = context;
    kiln_stream *own = NULL;
    if (kiln_set_device(w->device) || kiln_create_stream(NULL, &own) || kiln_set_stream(own))
        w->failure = "no stream";
    kiln_push_range("rounds");
    for (int round = 0; round < w->rounds && !w->failure; round++) w->failure = do_round(w, round);
    kiln_pop_range();
    if (!w->failure) w->failure = replay_rounds(w);
    kiln_free_stream(own);
    return NULL;
}

static void share_arrays(void) {
    KILN_SCOPE;
    int64_t length = test_device_is_gpu() ? 1 << 18 : 96;
    int rounds = test_device_is_gpu() ? 60 : 8;
    kiln_array *ones = kiln_ones(KILN_SHAPE(length), KILN_F32),
               *total = kiln_zeros(KILN_SHAPE(THREADS), KILN_F32);
    kiln_array *rows = kiln_zeros(KILN_SHAPE(THREADS, length), KILN_F32);
    worker workers[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){test_device(), i, rounds, length, ones, rows, total, NULL};
        EXPECT(pthread_create(&threads[i], NULL, work, &workers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++)
        EXPECT_THAT(!workers[i].failure, "thread %d: %s", i, workers[i].failure);
    EXPECT(kiln_item(kiln_expr("all(rows == rounds)", rows, rounds)) == 1);
    EXPECT_VALUES(total, 0, 1, 2, 3, 4, 5, 6, 7);
}

TEST_ON_EVERY_DEVICE(eight_threads_share_arrays_across_streams) { share_arrays(); }

TEST_ON_EVERY_DEVICE(they_do_so_while_a_profile_is_taken) {
    EXPECT_OK(kiln_begin_profile());
    share_arrays();
    EXPECT_OK(kiln_end_profile("/dev/null"));
}
