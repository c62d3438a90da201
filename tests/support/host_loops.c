#include "support/host_loops.h"

#include "routines/host/elements.h"

#include <stdio.h>

void run_with_each_host_loop(const test_case *test) {
    static const struct { int vector_bytes, threads; } ways[] = {{16, 5}, {32, 1}, {64, 2}};
    if (kiln_set_device("cpu") != KILN_OK) report_failure(__FILE__, __LINE__, "cpu cannot be opened");
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        limit_vector_bytes(ways[i].vector_bytes);
        set_thread_count(ways[i].threads);
        char label[64];
        snprintf(label, sizeof label, "%d-byte vectors, %d threads", widest_vector_bytes(), ways[i].threads);
        run_labelled(test, label);
    }
    set_thread_count(0);
}
