/* Other code's memory and streams, against the fake driver. */
#include "cuda/fixture.h"
#include "device/back_end.h"

static const back_end *const gpu = &cuda_back_end;
static native_device card;
static device_abilities abilities;

ISOLATED_TEST(only_memory_that_the_gpu_can_reach_is_adopted) {
    device_address address;
    char ordinary[16];
    EXPECT_OK(gpu->open_device(0, &card, &abilities));
    EXPECT_OK(gpu->allocate(card, 256, &address));
    EXPECT_OK(gpu->adopt(card, address + 16, 240));
    EXPECT_ERROR(gpu->adopt(card, address + 16, 241), KILN_ERROR_VALUE, "not in memory that CUDA allocated");
    EXPECT_ERROR(gpu->adopt(card, (uintptr_t)ordinary, 16), KILN_ERROR_VALUE, "kiln_wrap_host");
    given.driver->device_of_memory = 3;
    EXPECT_ERROR(gpu->adopt(card, address, 256), KILN_ERROR_DEVICE, "is on cuda:3, not on cuda:0");
    EXPECT(given.driver->context_depth() == 0);
}

ISOLATED_TEST(an_outside_stream_is_ordered_by_an_event_and_nothing_blocks) {
    native_stream own;
    void *per_thread = (void *)2;
    EXPECT_OK(gpu->open_device(0, &card, &abilities));
    EXPECT_OK(gpu->open_stream(card, &own));
    EXPECT_OK(gpu->order_with_outside(own, per_thread, OUTSIDE_FIRST));
    void *own_handle = given.driver->last_waiting_stream;
    EXPECT(given.driver->last_recorded_stream == per_thread && own_handle != per_thread);
    EXPECT_OK(gpu->order_with_outside(own, NULL, OUTSIDE_LAST));
    EXPECT(given.driver->last_recorded_stream == own_handle && given.driver->last_waiting_stream == NULL);
    EXPECT(given.driver->stream_waits == 0 && given.driver->context_depth() == 0);
}
