/* Replays, overlapped copies and the profiler. It prints lines of a name and a number of seconds. */
#include "timing.h"

enum { SMALL_KERNELS = 100, PIECES = 64, PIECE_LENGTH = (1 << 30) / PIECES / 4, STREAMS = 4 };

static void report(const char *name, double seconds) { printf("%s %.9f\n", name, seconds); }

/* ---- Replaying ---- */

static void launch_small_kernels(void *x) {
    for (int i = 0; i < SMALL_KERNELS; i++) {
        KILN_SCOPE;
        require(kiln_assign(x, kiln_add((kiln_array *)x, 1)));
    }
}

static void replay(void *recording) { require(kiln_replay(recording)); }

static void time_replays(void) {
    KILN_SCOPE;
    kiln_array *x = kiln_zeros(KILN_SHAPE(1024), KILN_F32);
    kiln_recording *step;
    report("launched", median_seconds(launch_small_kernels, x, 20));
    require(kiln_begin_recording());
    launch_small_kernels(x);
    require(kiln_end_recording(&step));
    report("replayed", median_seconds(replay, step, 20));
    kiln_free_recording(step);
}

/* ---- Overlapping ---- */

KILN_KERNELS(
    demo, static void mix(long n, float a[n], int turns) {
        long i = kiln_global_id(0);
        if (i >= n) return;
        float x = a[i];
        for (int k = 0; k < turns; k++) x = x * 0.999f + 0.001f;
        a[i] = x;
    })

typedef struct {
    kiln_array *in, *out, *resident;
    kiln_stream *streams[STREAMS];
    int turns;
    bool uploads, computes, downloads;
} pipeline;

static void run_pipeline(void *context) {
    const pipeline *p = context;
    bool is_whole = p->uploads && p->computes && p->downloads;
    for (int i = 0; i < PIECES; i++) {
        KILN_SCOPE;
        require(kiln_set_stream(is_whole ? p->streams[i % STREAMS] : NULL));
        kiln_array *piece =
            p->uploads ? kiln_to_device(kiln_slice(p->in, "%d", i), kiln_current_device()) : p->resident;
        require(p->computes ? kiln_launch(demo, "mix", KILN_GRID(PIECE_LENGTH), piece, p->turns)
                            : kiln_check(piece));
        if (p->downloads) require(kiln_transfer(kiln_slice(p->out, "%d", i), piece));
    }
    require(kiln_set_stream(NULL));
}

/* The bus is slower in each direction when both are busy. */
static void copy_both_ways(void *context) {
    KILN_SCOPE;
    const pipeline *p = context;
    for (int i = 0; i < PIECES; i++) {
        require(kiln_set_stream(p->streams[0]));
        kiln_free(kiln_to_device(kiln_slice(p->in, "%d", i), kiln_current_device()));
        require(kiln_set_stream(p->streams[1]));
        require(kiln_transfer(kiln_slice(p->out, "%d", i), p->resident));
    }
    require(kiln_set_stream(NULL));
}

static double time_stages(pipeline p, bool uploads, bool computes, bool downloads) {
    p.uploads = uploads, p.computes = computes, p.downloads = downloads;
    return median_seconds(run_pipeline, &p, 1);
}

static void time_pipeline(void) {
    KILN_SCOPE;
    kiln_shape shape = KILN_SHAPE(PIECES, PIECE_LENGTH);
    pipeline p = {kiln_empty_pinned(shape, KILN_F32), kiln_empty_pinned(shape, KILN_F32),
                  kiln_ones(KILN_SHAPE(PIECE_LENGTH), KILN_F32), .turns = 512};
    require(kiln_assign(p.in, 0));
    for (int i = 0; i < STREAMS; i++) require(kiln_create_stream(NULL, &p.streams[i]));
    double upload = time_stages(p, true, false, false);
    p.turns = (int)(p.turns * upload / time_stages(p, false, true, false));
    report("upload", upload);
    report("compute", time_stages(p, false, true, false));
    report("download", time_stages(p, false, false, true));
    report("both_ways", median_seconds(copy_both_ways, &p, 1));
    report("pipeline", time_stages(p, true, true, true));
    kiln_array *expected = kiln_zeros(KILN_SHAPE(1), KILN_F32);
    require(kiln_launch(demo, "mix", KILN_GRID(1), expected, p.turns));
    if (kiln_item(kiln_expr("all($1 == $2)", p.out, kiln_to_device(expected, "cpu"))) != 1)
        require(kiln_fail(KILN_ERROR_ASSERTION, "the pipeline's result is wrong", ""));
}

/* ---- Profiling ---- */

static void time_profile(const char *trace) {
    KILN_SCOPE;
    kiln_array *x = kiln_zeros(KILN_SHAPE(1 << 28), KILN_F32),
               *small = kiln_zeros(KILN_SHAPE(1024), KILN_F32);
    kiln_event *start, *end;
    double seconds;
    launch_small_kernels(x);
    require(kiln_record_event(NULL, &start));
    launch_small_kernels(x);
    require(kiln_record_event(NULL, &end));
    require(kiln_elapsed_seconds(start, end, &seconds));
    report("by_events", seconds);
    kiln_free_event(start);
    kiln_free_event(end);

    require(kiln_begin_profile());
    launch_small_kernels(x);
    require(kiln_end_profile(trace));
    require(kiln_begin_profile());
    report("launched_in_profile", median_seconds(launch_small_kernels, small, 20));
    require(kiln_end_profile("/dev/null"));
}

int main(int count, char **words) {
    if (count != 2) return fprintf(stderr, "Usage: %s TRACE.json\n", words[0]), 2;
    time_replays();
    time_profile(words[1]);
    time_pipeline();
    return 0;
}
