/* The driver starts once in a process, and the cache warns once, so each of these tests has its own process.
 */
#ifndef KILN_TEST_CUDA_FIXTURE_H
#define KILN_TEST_CUDA_FIXTURE_H

#include "cuda/fake/driver.h"
#include "support/test.h"

/* KILN_CUDA_DRIVER names the fake driver, and KILN_CACHE_DIR a folder in `scratch` that does not exist yet.
 */
typedef struct {
    fake_driver_state *driver;
    char scratch[64], cache[80];
    int warning_count;
    char last_warning[1024];
} fixture;
extern fixture given;

void run_in_own_process(const test_case *test);
#define ISOLATED_TEST(name) TEST_WITH_RUNNER(name, run_in_own_process)

#endif
