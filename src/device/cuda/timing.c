/* Events that tell the time. */
#include "device/cuda/device.h"

#include "base/error.h"

static kiln_status record(native_stream on, native_event *recorded) {
    return cuda_record_event(on, 0, recorded);
}

static kiln_status query(native_event asked, bool *is_done) {
    cuda_result result = cuda.query_event(asked);
    *is_done = result == CUDA_SUCCESS;
    if (*is_done || result == CUDA_NOT_READY) return KILN_OK;
    return fail_in_cuda(cuda.query_event_symbol, result, "an event was asked about");
}

static kiln_status await(native_stream on, native_event awaited, bool *is_done) {
    TRY(enter_context(((const cuda_stream *)on)->owner));
    return leave_context(is_done ? query(awaited, is_done) : CUDA_CALL(synchronize_event, awaited));
}

static kiln_status measure(native_stream on, native_event first, native_event second, double *seconds) {
    float milliseconds = 0;
    TRY(enter_context(((const cuda_stream *)on)->owner));
    kiln_status status = leave_context(CUDA_CALL(time_events, &milliseconds, first, second));
    *seconds = milliseconds * 1e-3;
    return status;
}

const event_timing cuda_timing = {record, await, measure};
