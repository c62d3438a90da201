/* Times the `cuda` back end on a real GPU, beside the plain driver calls that it replaces. Run it after
 * changing how kernels are loaded or copies are staged. */
#include "base/error.h"
#include "base/heap.h"
#include "device/cuda/device.h"
#include "emit/ptx.h"
#include "ir/build.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { GROUP_SIZE = 256, WIDTH = 4, MOST_BYTES = 1 << 30, REPEATS = 4 };

static const back_end *const gpu = &cuda_back_end;
static native_device card;
static device_abilities abilities;
static native_stream queue;
static device_address on_card;

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Prints the first and the least time of `repeats` runs. */
#define TIME(label, repeats, call)                                             \
    do {                                                                       \
        double first = 0, least = INFINITY;                                    \
        for (int turn = 0; turn < (repeats); turn++) {                         \
            double start = milliseconds();                                     \
            TRY(call);                                                         \
            least = fmin(least, milliseconds() - start);                       \
            if (!turn) first = least;                                          \
        }                                                                      \
        printf("%-44s first %9.3f ms, least %9.3f ms\n", label, first, least); \
    } while (0)

/* x = sin(x) / x + c in place. The constant comes from the clock, so that no cache has seen the kernel. */
static kiln_status prepare_new_kernel(arena *memory, prepared_kernel *prepared) {
    ir_builder b = ir_begin_function(memory, "timed", true);
    memcpy(b.function->group_size, (int[]){GROUP_SIZE, 1, 1}, sizeof b.function->group_size);
    ir_access access = {ir_add_buffer(b.function, IR_SPACE_GLOBAL, "x", 0), IR_F32, WIDTH, 0, 0, 0};
    ir_value *index =
        ir_binary(&b, IR_MULTIPLY, ir_thread_query(&b, IR_GROUP_ID, 0), ir_integer(&b, IR_U32, GROUP_SIZE));
    index = ir_binary(&b, IR_ADD, index, ir_thread_query(&b, IR_LOCAL_ID, 0));
    index = ir_binary(&b, IR_MULTIPLY, index, ir_integer(&b, IR_U32, WIDTH));
    ir_value **x = ir_load(&b, access, index, NULL), *results[WIDTH];
    ir_value *constant = ir_real(&b, IR_F32, 1 + fmod(milliseconds(), 1000) / 1000);
    for (int i = 0; i < WIDTH; i++)
        results[i] =
            ir_binary(&b, IR_ADD, ir_binary(&b, IR_DIVIDE, ir_unary(&b, IR_SIN, x[i]), x[i]), constant);
    ir_store(&b, access, index, NULL, results);
    ir_return(&b, 0, NULL);
    return prepare_kernel(memory, b.function, &abilities.target, prepared);
}

static kiln_status load_new_kernel(arena *memory, prepared_kernel *prepared, native_kernel *loaded) {
    TRY(prepare_new_kernel(memory, prepared));
    return gpu->load_kernel(card, prepared, loaded);
}

static kiln_status load_new_ptx(arena *memory) {
    prepared_kernel prepared;
    text ptx = {0};
    cuda_handle module, function;
    TRY(prepare_new_kernel(memory, &prepared));
    kiln_status status = emit_ptx(prepared.function, &abilities.target, &ptx);
    if (status == KILN_OK) status = CUDA_CALL(load_module, &module, ptx.data, 0, NULL, NULL);
    free_text(&ptx);
    return status == KILN_OK ? CUDA_CALL(get_function, &function, module, "kiln_timed") : status;
}

static kiln_status launch(native_kernel loaded, int count, size_t bytes, bool waits) {
    launch_extents extents = {
        {(uint32_t)(bytes / sizeof(float) / WIDTH / GROUP_SIZE), 1, 1}, {GROUP_SIZE, 1, 1}, 0};
    for (int i = 0; i < count; i++) TRY(gpu->launch(queue, loaded, &extents, &on_card, 1));
    return waits ? gpu->synchronize(queue) : KILN_OK;
}

static kiln_status copy(char *host, size_t bytes, copy_kind kind, bool by_driver) {
    cuda_handle stream = ((cuda_stream *)queue)->handle;
    if (by_driver && kind == COPY_TO_DEVICE)
        TRY(CUDA_CALL(copy_to_device, on_card, host, bytes, stream));
    else if (by_driver)
        TRY(CUDA_CALL(copy_to_host, host, on_card, bytes, stream));
    else if (kind == COPY_TO_DEVICE)
        TRY(gpu->copy(queue, on_card, (uintptr_t)host, bytes, kind));
    else
        TRY(gpu->copy(queue, (uintptr_t)host, on_card, bytes, kind));
    return gpu->synchronize(queue);
}

static kiln_status time_copies(float *values) {
    char *host = (char *)values;
    for (size_t i = 0; i < MOST_BYTES / sizeof *values; i++) values[i] = (float)(i % 99991 + 1);
    for (size_t bytes = MOST_BYTES / 64; bytes <= MOST_BYTES; bytes *= 4) {
        printf("%zu MiB\n", bytes >> 20);
        TIME("  upload by the driver", REPEATS, copy(host, bytes, COPY_TO_DEVICE, true));
        TIME("  download by the driver", REPEATS, copy(host, bytes, COPY_TO_HOST, true));
        TIME("  upload", REPEATS, copy(host, bytes, COPY_TO_DEVICE, false));
        memset(host, 0, bytes);
        TIME("  download", REPEATS, copy(host, bytes, COPY_TO_HOST, false));
    }
    size_t wrong = 0;
    for (size_t i = 0; i < MOST_BYTES / sizeof *values; i++) wrong += values[i] != (float)(i % 99991 + 1);
    printf("%zu elements came back wrong\n", wrong);
    return KILN_OK;
}

static kiln_status time_kernels(arena *memory, void *host) {
    prepared_kernel prepared;
    native_kernel loaded;
    TIME("preparing a kernel", REPEATS, prepare_new_kernel(memory, &prepared));
    TIME("a new kernel, linked and cached", REPEATS, load_new_kernel(memory, &prepared, &loaded));
    TIME("a new kernel, loaded as PTX", REPEATS, load_new_ptx(memory));
    TIME("a kernel from the cache", REPEATS, gpu->load_kernel(card, &prepared, &loaded));
    TIME("a launch and a wait", 100, launch(loaded, 1, 4096, true));
    TIME("1000 launches and a wait", REPEATS, launch(loaded, 1000, 4096, true));
    TIME("the kernel on 1 GiB", REPEATS, launch(loaded, 1, MOST_BYTES, true));
    for (size_t bytes = 4 << 10; bytes <= 1 << 20; bytes *= 16) {
        TRY(launch(loaded, 50, MOST_BYTES, false));
        TIME(arena_format(memory, "an upload of %zu KiB behind 50 of those", bytes >> 10), 2,
             gpu->copy(queue, on_card, (uintptr_t)host, bytes, COPY_TO_DEVICE));
        TRY(gpu->synchronize(queue));
    }
    return KILN_OK;
}

static kiln_status time_everything(arena *memory, void *host) {
    void *mapped;
    device_address mapped_address;
    TIME("starting the driver", 1, start_cuda());
    TIME("opening the device", 1, gpu->open_device(0, &card, &abilities));
    TIME("opening a stream", 1, gpu->open_stream(card, &queue));
    TIME("mapping a page", 1, gpu->allocate_mapped(card, 4096, &mapped, &mapped_address));
    TIME("allocating 1 GiB", 1, gpu->allocate(card, MOST_BYTES, &on_card));
    printf("%s, %s\n", ((cuda_device *)card)->model, cuda.library.path);
    TRY(enter_context(card));
    kiln_status status = time_copies(host);
    return leave_context(status == KILN_OK ? time_kernels(memory, host) : status);
}

int main(void) {
    arena memory = {0};
    void *host = allocate(MOST_BYTES);
    kiln_status status = host ? with_arena(&memory, time_everything, host) : KILN_ERROR_MEMORY;
    if (status != KILN_OK) fprintf(stderr, "%s\n", kiln_error_text());
    free_arena(&memory);
    free(host);
    return status != KILN_OK;
}
