/* Runs a test once on each device. */
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>

static const char *running_on;

const char *test_device(void) { return running_on; }

bool test_device_is_gpu(void) { return !strncmp(running_on, "cuda", 4) || !strncmp(running_on, "hip", 3); }

static void fail_to_open(void) { report_failure(__FILE__, __LINE__, "cannot open %s", running_on); }

static void run_on(const test_case *test, const char *device) {
    running_on = device;
    test_case unopened = {test->name, fail_to_open, NULL, NULL};
    run_labelled(kiln_set_device(device) == KILN_OK ? test : &unopened, device);
}

static void run_on_listed(const test_case *test, const char *listed) {
    char names[256], *rest;
    snprintf(names, sizeof names, "%s", listed);
    for (char *name = strtok_r(names, ",", &rest); name; name = strtok_r(NULL, ",", &rest))
        run_on(test, name);
}

void run_on_every_device(const test_case *test) {
    const char *listed = getenv("KILN_TEST_DEVICES");
    if (listed) {
        run_on_listed(test, listed);
        return;
    }
    static bool reported;
    bool found_gpu = false;
    for (int i = 0; i < kiln_device_count(); i++) {
        run_on(test, kiln_device_name(i));
        found_gpu |= test_device_is_gpu();
    }
    if (!found_gpu && !reported) printf("skip every test on a GPU: this machine has none\n");
    reported = true;
}
