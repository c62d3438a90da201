/* A GPU can open and still fail at its first kernel, so it has to run one before it is used. */
#include "device/state.h"
#include "ir/build.h"

enum { TRIAL_THREADS = 32, TRIAL_FACTOR = 40503 };

/* answers[thread] = (thread + 1) * factor */
static kiln_status load_trial(arena *memory, void *context) {
    device *tried = context;
    ir_builder b = ir_begin_function(memory, "trial", true);
    ir_buffer *answers = ir_add_buffer(b.function, IR_SPACE_GLOBAL, "answers", 0);
    ir_value *factor = ir_add_parameter(b.function, IR_U32), *thread = ir_thread_query(&b, IR_LOCAL_ID, 0);
    ir_value *next = ir_binary(&b, IR_ADD, thread, ir_integer(&b, IR_U32, 1));
    ir_store_one(&b, answers, thread, NULL, ir_binary(&b, IR_MULTIPLY, next, factor));
    ir_return(&b, 0, NULL);
    prepared_kernel prepared;
    return load_source(tried, memory, b.function, &prepared, &tried->trial_kernel);
}

static kiln_status run_trial(const device *tried, device_address address) {
    const back_end *driver = tried->driver;
    native_stream on = tried->streams[0].native;
    launch_extents extents = {{1, 1, 1}, {TRIAL_THREADS, 1, 1}, 0};
    uint64_t arguments[] = {address, TRIAL_FACTOR};
    uint32_t answers[TRIAL_THREADS] = {0};
    /* The memory may still hold the answers of an earlier process. */
    TRY(driver->copy(on, address, (uintptr_t)answers, sizeof answers, COPY_TO_DEVICE));
    TRY(driver->launch(on, tried->trial_kernel, &extents, arguments, COUNT_OF(arguments)));
    TRY(driver->copy(on, (uintptr_t)answers, address, sizeof answers, COPY_TO_HOST));
    for (uint32_t i = 0; i < TRIAL_THREADS; i++)
        if (answers[i] != (i + 1) * TRIAL_FACTOR)
            return fail_as("wrong-result", KILN_ERROR_DEVICE,
                           cause("%s ran a trial kernel and gave %u where %u is right", tried->name,
                                 answers[i], (i + 1) * TRIAL_FACTOR),
                           "Update the GPU's driver, or set KILN_DEVICE=cpu.");
    return KILN_OK;
}

kiln_status try_device(device *tried) {
    arena memory = {0};
    kiln_status status = tried->trial_kernel ? KILN_OK : with_arena(&memory, load_trial, tried);
    free_arena(&memory);
    TRY(status);
    device_address address;
    TRY(tried->driver->allocate(tried->native, TRIAL_THREADS * sizeof(uint32_t), &address));
    status = run_trial(tried, address);
    tried->driver->release(tried->native, address);
    return status;
}
