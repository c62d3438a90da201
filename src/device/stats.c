/* Counters of the work done on every device. */
#include "device/state.h"
#include "kiln/devices.h"

static _Atomic uint64_t counters[COUNTER_COUNT], bytes_in_use, peak_bytes;

void count_up(counter counted, uint64_t by) {
    atomic_fetch_add_explicit(&counters[counted], by, memory_order_relaxed);
}

void count_bytes_in_use(int64_t change) {
    uint64_t now = atomic_fetch_add(&bytes_in_use, (uint64_t)change) + (uint64_t)change, peak = peak_bytes;
    while (now > peak && !atomic_compare_exchange_weak(&peak_bytes, &peak, now)) {
    }
}

kiln_stats kiln_get_stats(void) {
    return (kiln_stats){.launches = counters[COUNT_LAUNCHES],
                        .compilations = counters[COUNT_COMPILATIONS],
                        .copies = counters[COUNT_COPIES],
                        .bytes_in_use = bytes_in_use,
                        .peak_bytes = peak_bytes};
}

void kiln_reset_peak_bytes(void) {
    peak_bytes = 0;
    count_bytes_in_use(0);
    for (device *each = first_open_device(); each; each = each->next_open) {
        take_lock(&each->lock);
        each->memory.recent_peak = each->memory.in_use;
        drop_lock(&each->lock);
    }
}
