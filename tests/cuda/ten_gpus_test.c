/* Ten GPUs, on the fake driver. Its kernels do nothing, so data only moves. */
#include "cuda/fixture.h"
#include "support/arrays.h"

#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 10 };

static kiln_status use_ten(void) {
    given.driver->device_count = COUNT;
    unsetenv("KILN_DEVICE");
    return kiln_set_device("cuda:0");
}

static kiln_array *go_round(void) {
    kiln_array *x = kiln_from_host((float[]){1, 2, 3}, KILN_SHAPE(3), KILN_F32);
    for (int i = 1; i < COUNT; i++) x = kiln_to_device(x, kiln_device_name(i));
    return x;
}

ISOLATED_TEST(a_gpu_is_chosen_by_index_by_uuid_or_by_rank) {
    EXPECT_OK(use_ten());
    EXPECT(!strcmp(kiln_device_uuid(7), "GPU-a007a2a3-a4a5-a6a7-a8a9-aaabacadaeaf") &&
           !*kiln_device_uuid(kiln_device_count() - 1));
    EXPECT(kiln_set_device("cuda:9") == KILN_OK && !strcmp(kiln_current_device(), "cuda:9"));
    EXPECT(kiln_set_device(kiln_device_uuid(7)) == KILN_OK && !strcmp(kiln_current_device(), "cuda:7"));
    EXPECT(kiln_set_device("GPU-A003") == KILN_OK && !strcmp(kiln_current_device(), "cuda:3"));
    EXPECT_ERROR(kiln_set_device("GPU-a0"), KILN_ERROR_DEVICE, "both cuda:0 and cuda:1");
    EXPECT_ERROR(kiln_set_device("GPU-b"), KILN_ERROR_DEVICE, "no device \"GPU-b\"");
    EXPECT(kiln_set_device_by_rank(14) == KILN_OK && !strcmp(kiln_current_device(), "cuda:4"));
}

ISOLATED_TEST(peers_copy_directly_with_nobody_waiting) {
    given.driver->has_peers = true;
    EXPECT_OK(use_ten());
    for (int i = 0; i < COUNT; i++) EXPECT_OK(kiln_set_device(kiln_device_name(COUNT - 1 - i)));
    int waits = given.driver->stream_waits;
    kiln_array *x = go_round();
    EXPECT(given.driver->direct_copies == COUNT - 1 && given.driver->event_waits == 2 * (COUNT - 1));
    EXPECT(given.driver->stream_waits == waits);
    EXPECT_VALUES(x, 1, 2, 3);
}

ISOLATED_TEST(gpus_that_are_not_peers_copy_through_the_host) {
    EXPECT_OK(use_ten());
    EXPECT_VALUES(go_round(), 1, 2, 3);
    EXPECT(given.driver->direct_copies == 0);
}

ISOLATED_TEST(a_gpu_that_does_not_open_is_passed_over) {
    given.driver->broken_devices = 1 << 4;
    EXPECT_OK(use_ten());
    EXPECT_ERROR(kiln_set_device("cuda:4"), KILN_ERROR_DEVICE, "214");
    EXPECT(kiln_set_device_by_rank(4) == KILN_OK && !strcmp(kiln_current_device(), "cuda:5"));
    EXPECT(given.warning_count == 1 && strstr(given.last_warning, "passes over cuda:4"));
}

ISOLATED_TEST(a_gpu_that_breaks_is_heard_of_once_and_leaves_the_others_usable) {
    EXPECT_OK(use_ten());
    kiln_array *far = go_round();
    EXPECT(kiln_synchronize() == KILN_OK && kiln_eval(kiln_add(far, 1)) == KILN_OK);
    given.driver->broken_devices = 1 << 9;
    EXPECT_ERROR(kiln_synchronize(), KILN_ERROR_DEVICE, "214");
    kiln_array *near = kiln_from_host((float[]){5}, KILN_SHAPE(1), KILN_F32);
    EXPECT(kiln_item(kiln_to_device(near, "cuda:8")) == 5 && kiln_synchronize() == KILN_OK);
    EXPECT_ERROR(kiln_eval(kiln_add(far, 2)), KILN_ERROR_DEVICE, "214");
}

ISOLATED_TEST(the_host_waits_for_a_pinned_copy_only_when_it_next_uses_that_memory) {
    EXPECT_OK(use_ten());
    kiln_array *pinned = kiln_empty_pinned(KILN_SHAPE(2), KILN_F32);
    memcpy(kiln_data(pinned), (float[]){1, 2}, 2 * sizeof(float));
    int waits = given.driver->stream_waits;
    kiln_array *there = kiln_to_device(pinned, "cuda:0");
    EXPECT(kiln_item(kiln_sum(pinned, KILN_ALL_AXES)) == 3 && given.driver->stream_waits == waits);
    EXPECT(kiln_assign(pinned, 0) == KILN_OK && given.driver->stream_waits == waits + 1);
    EXPECT(kiln_transfer(pinned, there) == KILN_OK && given.driver->stream_waits == waits + 1);
    EXPECT_VALUES(pinned, 1, 2);
}

ISOLATED_TEST(a_driver_without_graphs_replays_launch_by_launch) {
    kiln_recording *step;
    EXPECT_OK(use_ten());
    kiln_array *x = kiln_from_host((float[]){5}, KILN_SHAPE(1), KILN_F32);
    EXPECT(!kiln_begin_recording() && !kiln_exec("x += 1; x *= 2; x -= 3", x) && !kiln_end_recording(&step));
    int launches = given.driver->launches;
    EXPECT(kiln_replay(step) == KILN_OK && given.driver->launches == launches + 3 &&
           given.warning_count == 0);
    kiln_free_recording(step);
}
