/* Loading kernels, from the disk cache or through the driver's compiler, and launching them. */
#include "device/cuda/device.h"

#include "base/error.h"
#include "base/heap.h"
#include "base/log.h"
#include "device/disk_cache.h"
#include "emit/ptx.h"

#include <string.h>

typedef struct {
    cuda_handle module, function;
    ptx_entry_point entry;
} cuda_kernel;

/* Options that make the driver's compiler explain a failure. */
typedef struct {
    char text[1024];
    int options[2];
    void *values[2];
} compiler_log;

static void begin_log(compiler_log *log) {
    *log = (compiler_log){.options = {CUDA_JIT_ERROR_LOG, CUDA_JIT_ERROR_LOG_BYTES},
                          .values = {log->text, (void *)(sizeof log->text - 1)}};
}

/* `image` is a cubin or PTX. */
static kiln_status load_image(const void *image, cuda_kernel *kernel) {
    compiler_log log;
    begin_log(&log);
    cuda_result result =
        cuda.load_module(&kernel->module, image, COUNT_OF(log.options), log.options, log.values);
    if (result != CUDA_SUCCESS)
        return fail_in_cuda(cuda.load_module_symbol, result,
                            cause("in %s. %s", kernel->entry.name, log.text));
    kiln_status status = CUDA_CALL(get_function, &kernel->function, kernel->module, kernel->entry.name);
    if (status != KILN_OK) cuda.unload_module(kernel->module);
    return status;
}

static bool load_from_cache(const text *key, cuda_kernel *kernel) {
    text cubin = {0};
    bool loaded = read_cache_entry(key, &cubin) && load_image(text_string(&cubin), kernel) == KILN_OK;
    free_text(&cubin);
    if (loaded) log_message(KILN_LOG_DEBUG, "%s came from the cache", kernel->entry.name);
    return loaded;
}

/* The linker is the one way to get machine code back from the driver. */
static bool link_and_cache(const text *ptx, const text *key, cuda_kernel *kernel) {
    cuda_handle linker;
    if (cuda.create_linker(0, NULL, NULL, &linker) != CUDA_SUCCESS) return false;
    void *cubin;
    size_t bytes;
    bool loaded = cuda.add_to_linker(linker, CUDA_JIT_INPUT_PTX, ptx->data, ptx->length + 1,
                                     kernel->entry.name, 0, NULL, NULL) == CUDA_SUCCESS &&
                  cuda.complete_link(linker, &cubin, &bytes) == CUDA_SUCCESS &&
                  load_image(cubin, kernel) == KILN_OK;
    if (loaded) write_cache_entry(key, cubin, bytes);
    cuda.destroy_linker(linker);
    if (loaded)
        log_message(KILN_LOG_DEBUG, "%s was compiled from %zu bytes of PTX", kernel->entry.name, ptx->length);
    return loaded;
}

/* Drivers of one CUDA version differ in their release, which ends the library's file name. */
static void write_key(text *key, const cuda_device *card, const text *ptx) {
    const char *slash = strrchr(cuda.library.path, '/');
    append(key, "Kiln %s\n%s, CUDA %d\n%s, capability %d\n", KILN_VERSION,
           slash ? slash + 1 : cuda.library.path, cuda.version, card->model, card->capability);
    append_bytes(key, ptx->data, ptx->length);
}

static kiln_status load_ptx(const cuda_device *card, const text *ptx, cuda_kernel *kernel) {
    error_checkpoint before;
    set_error_checkpoint(&before);
    text key = {0};
    write_key(&key, card, ptx);
    bool loaded =
        text_status(&key) == KILN_OK && (load_from_cache(&key, kernel) || link_and_cache(ptx, &key, kernel));
    free_text(&key);
    return_to_error_checkpoint(&before);
    return loaded ? KILN_OK : load_image(ptx->data, kernel);
}

/* A launch gets more than 48 KiB of shared memory only if its kernel has asked. */
static kiln_status allow_all_shared_memory(const cuda_device *card, const cuda_kernel *kernel) {
    if (!kernel->entry.takes_launch_shared || card->capability < 70) return KILN_OK;
    int declared;
    TRY(CUDA_CALL(get_function_attribute, &declared, CUDA_FUNCTION_DECLARED_SHARED_BYTES, kernel->function));
    return CUDA_CALL(set_function_attribute, kernel->function, CUDA_FUNCTION_MAX_LAUNCH_SHARED_BYTES,
                     (int)card->abilities.shared_bytes - declared);
}

static kiln_status load_and_configure(const cuda_device *card, const text *ptx, cuda_kernel *kernel) {
    TRY(load_ptx(card, ptx, kernel));
    kiln_status status = allow_all_shared_memory(card, kernel);
    if (status != KILN_OK) cuda.unload_module(kernel->module);
    return status;
}

kiln_status cuda_load_kernel(native_device owner, const prepared_kernel *code, native_kernel *loaded) {
    const cuda_device *card = owner;
    cuda_kernel *kernel = allocate(sizeof *kernel);
    if (!kernel) return KILN_ERROR_MEMORY;
    kernel->entry = describe_ptx_entry(code->function);
    text ptx = {0};
    kiln_status status = emit_ptx(code->function, &card->abilities.target, &ptx);
    if (status == KILN_OK) status = enter_context(card);
    if (status == KILN_OK) status = leave_context(load_and_configure(card, &ptx, kernel));
    free_text(&ptx);
    if (status == KILN_OK)
        *loaded = kernel;
    else
        free(kernel);
    return status;
}

kiln_status cuda_launch(native_stream on, native_kernel loaded, const launch_extents *extents,
                        const uint64_t *arguments, int slot_count) {
    const cuda_stream *stream = on;
    const cuda_kernel *kernel = loaded;
    const uint32_t *groups = extents->groups, *size = extents->group_size;
    unsigned shared_bytes = extents->shared_bytes + (unsigned)kernel->entry.launch_shared_bytes;
    size_t bytes = (size_t)slot_count * sizeof *arguments;
    void *block[] = {CUDA_LAUNCH_ARGUMENT_BLOCK, (void *)arguments, CUDA_LAUNCH_ARGUMENT_BYTES, &bytes,
                     CUDA_LAUNCH_END};
    TRY(enter_context(stream->owner));
    cuda_result result = cuda.launch(kernel->function, groups[0], groups[1], groups[2], size[0], size[1],
                                     size[2], shared_bytes, stream->handle, NULL, slot_count ? block : NULL);
    if (result == CUDA_SUCCESS) return leave_context(KILN_OK);
    return leave_context(fail_in_cuda(
        cuda.launch_symbol, result,
        cause("%s was given (%u, %u, %u) groups of (%u, %u, %u) threads and %u bytes of shared memory",
              kernel->entry.name, groups[0], groups[1], groups[2], size[0], size[1], size[2], shared_bytes)));
}
