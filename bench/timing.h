/* What the benchmarks in C share. */
#ifndef KILN_BENCH_TIMING_H
#define KILN_BENCH_TIMING_H

#include <kiln.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCHES = 7 };

static inline double now(void) {
    struct timespec moment;
    clock_gettime(CLOCK_MONOTONIC, &moment);
    return (double)moment.tv_sec + (double)moment.tv_nsec * 1e-9;
}

static inline void require(kiln_status status) {
    if (status == KILN_OK) return;
    fprintf(stderr, "%s\n", kiln_error_text());
    exit(1);
}

static inline int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Of one call, over batches of calls between two synchronisations, after one call to warm up. */
static inline double median_seconds(void (*work)(void *context), void *context, int calls) {
    double times[BATCHES];
    work(context);
    for (int batch = 0; batch < BATCHES; batch++) {
        require(kiln_synchronize());
        double start = now();
        for (int i = 0; i < calls; i++) work(context);
        require(kiln_synchronize());
        times[batch] = (now() - start) / calls;
    }
    qsort(times, BATCHES, sizeof *times, compare_times);
    return times[BATCHES / 2];
}

#endif
