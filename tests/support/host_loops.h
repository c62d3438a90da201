/* Tests of the routines' steps on the host. */
#ifndef KILN_TEST_HOST_LOOPS_H
#define KILN_TEST_HOST_LOOPS_H

#include "support/test.h"

void run_with_each_host_loop(const test_case *test);
/* Runs on `cpu` with each width of vector that the processor has, each with another number of threads. */
#define TEST_WITH_EACH_HOST_LOOP(name) TEST_WITH_RUNNER(name, run_with_each_host_loop)

#endif
