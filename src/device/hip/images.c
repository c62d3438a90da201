/* Code that other compilers made: code objects and bundles of them, whose kernels take ordinary parameters.
 */
#include "device/hip/device.h"

#include "device/hip/compiler.h"
#include "device/image_files.h"

#include <string.h>

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"

/* After the magic comes a count, and then for each entry its place, its size and its name. */
static bool is_whole_bundle(const text *image) {
    uint64_t count, at = strlen(BUNDLE_MAGIC);
    if (!read_from_image(image, at, &count, sizeof count)) return false;
    for (at += sizeof count; count; count--) {
        struct {
            uint64_t start, bytes, name_bytes;
        } entry;
        if (!read_from_image(image, at, &entry, sizeof entry) ||
            !lies_within(image, entry.start, entry.bytes) ||
            !lies_within(image, at + sizeof entry, entry.name_bytes))
            return false;
        at += sizeof entry + entry.name_bytes;
    }
    return true;
}

static kiln_status check_image(const text *image) {
    bool is_bundle = starts_with(text_string(image), BUNDLE_MAGIC);
    if (is_bundle ? is_whole_bundle(image) : is_whole_elf(image)) return KILN_OK;
    return fail(KILN_ERROR_FORMAT,
                cause(is_bundle || is_elf(image) ? "the compiled code is cut short, at %zu bytes"
                                                 : "the %zu bytes given are not code for an AMD GPU",
                      image->length),
                "Pass all that hipcc writes for --genco, without compression. PTX needs an NVIDIA GPU.");
}

static kiln_status load(native_device owner, const text *image, native_image *loaded) {
    TRY(check_image(image));
    TRY(enter_device(owner));
    int result = hip.hipModuleLoadData(loaded, image->data);
    kiln_status status = leave_device(check_hip("hipModuleLoadData", result));
    if (result != hipErrorInvalidImage && result != hipErrorNoBinaryForGpu &&
        result != hipErrorInvalidKernelFile && result != hipErrorSharedObjectInitFailed)
        return status;
    return fail(KILN_ERROR_FORMAT, kiln_last_error()->cause,
                remedy("Compile it with hipcc --genco --offload-arch=%s, of ROCm %d.%d or earlier.",
                       ((const hip_device *)owner)->target.name, hip.major, hip.minor));
}

static kiln_status compile(native_device owner, const char *source, const char *const *flags, text *image) {
    return compile_hip(source, ((const hip_device *)owner)->target.name, flags, image);
}

static kiln_status launch_on_device(const hip_stream *stream, native_image image, const image_call *call) {
    void *function;
    int result = hip.hipModuleGetFunction(&function, image, call->name);
    kiln_status status = check_hip("hipModuleGetFunction", result);
    if (result == hipErrorNotFound) return fail_on_kernel_name(call->name);
    TRY(status);
    return hip_start(stream, function, call->name, &call->extents, call->block, call->block_bytes);
}

static kiln_status launch(native_stream on, native_image image, const image_call *call) {
    const hip_stream *stream = on;
    if ((uint64_t)call->extents.groups[0] * call->extents.group_size[0] > UINT32_MAX)
        return fail(KILN_ERROR_VALUE, cause("the grid of '%s' has too many threads", call->name),
                    "On an AMD GPU, use fewer than 2^32 on the last axis.");
    TRY(enter_device(stream->owner));
    return leave_device(launch_on_device(stream, image, call));
}

const image_support hip_images = {.compile = compile, .load = load, .launch = launch};
