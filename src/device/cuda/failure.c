#include "device/cuda/failure.h"

#include "base/error.h"

#include <stdlib.h>

#define REPORT_IT \
    "This is a fault in Kiln or in the driver, not in your program. Please report it with this message."
#define RESTART "The GPU is unusable until the process restarts. "
#define FIND_BAD_ACCESS                                                                                 \
    RESTART                                                                                             \
    "Check that wrapped device memory is as large as was declared and has not been freed, or run with " \
    "KILN_DEVICE=sim to find the access."

typedef struct {
    cuda_result code;
    kiln_status status;
    const char *name, *id, *remedy;
} known_failure;

/* The names are here because a stub or a mismatched driver cannot give them. */
static const known_failure known_failures[] = {
    {2, KILN_ERROR_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY", "",
     "Free some arrays or work in smaller pieces. nvidia-smi shows which processes hold the GPU's memory."},
    {3, KILN_ERROR_DEVICE, "CUDA_ERROR_NOT_INITIALIZED", "",
     "If this process was forked from one that used CUDA, fork before that use. Otherwise check that nvidia-smi works."},
    {4, KILN_ERROR_DEVICE, "CUDA_ERROR_DEINITIALIZED", "",
     "The driver has shut down because the process is exiting. Finish GPU work before main returns."},
    {34, KILN_ERROR_DEVICE, "CUDA_ERROR_STUB_LIBRARY", "stub-driver",
     "That library is the toolkit's stub, which is only for linking. Remove its folder from LD_LIBRARY_PATH, or "
     "set KILN_CUDA_DRIVER to the real libcuda.so.1."},
    {46, KILN_ERROR_DEVICE, "CUDA_ERROR_DEVICE_UNAVAILABLE", "compute-mode",
     "The GPU is reserved for another process, or closed to computing. Wait for it, or choose another with KILN_DEVICE."},
    {100, KILN_ERROR_DEVICE, "CUDA_ERROR_NO_DEVICE", "",
     "Check that nvidia-smi lists a GPU, that you may open /dev/nvidia*, and that your job or container was given one."},
    {214, KILN_ERROR_DEVICE, "CUDA_ERROR_ECC_UNCORRECTABLE", "",
     "The GPU's memory has a hardware fault. Use another GPU, and tell the machine's administrator."},
    {218, KILN_ERROR_INTERNAL, "CUDA_ERROR_INVALID_PTX", "internal-error", REPORT_IT},
    {221, KILN_ERROR_DEVICE, "CUDA_ERROR_JIT_COMPILER_NOT_FOUND", "jit-missing",
     "Install libnvidia-ptxjitcompiler of the driver's own release, or mount it in the container."},
    {222, KILN_ERROR_DEVICE, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION", "driver-too-old",
     "Upgrade the driver, or ask for older code with KILN_TARGET=sm_50."},
    {223, KILN_ERROR_DEVICE, "CUDA_ERROR_JIT_COMPILATION_DISABLED", "",
     "Unset CUDA_DISABLE_PTX_JIT and CUDA_DISABLE_JIT: Kiln's kernels are compiled by the driver."},
    {700, KILN_ERROR_DEVICE, "CUDA_ERROR_ILLEGAL_ADDRESS", "", FIND_BAD_ACCESS},
    {701, KILN_ERROR_UNSUPPORTED, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES", "",
     "Launch smaller groups, or use less shared memory."},
    {702, KILN_ERROR_DEVICE, "CUDA_ERROR_LAUNCH_TIMEOUT", "",
     RESTART
     "A GPU that drives a display limits how long a kernel runs: split the work, or use another GPU."},
    {709, KILN_ERROR_DEVICE, "CUDA_ERROR_CONTEXT_IS_DESTROYED", "",
     "Do not call cudaDeviceReset while Kiln is using the GPU."},
    {716, KILN_ERROR_DEVICE, "CUDA_ERROR_MISALIGNED_ADDRESS", "", FIND_BAD_ACCESS},
    {719, KILN_ERROR_DEVICE, "CUDA_ERROR_LAUNCH_FAILED", "", FIND_BAD_ACCESS},
    {802, KILN_ERROR_DEVICE, "CUDA_ERROR_SYSTEM_NOT_READY", "fabric-manager",
     "Start nvidia-fabricmanager, of the same release as the driver."},
    {803, KILN_ERROR_DEVICE, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", "driver-mismatch",
     "That library and the kernel module are of different releases. Reboot after a driver upgrade, and remove any "
     "compat folder from LD_LIBRARY_PATH."},
    {804, KILN_ERROR_DEVICE, "CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE", "compat-unsupported-card",
     "That is a forward-compatibility library, which this card does not support. Set KILN_CUDA_DRIVER to the "
     "system's own libcuda.so.1."},
    {999, KILN_ERROR_DEVICE, "CUDA_ERROR_UNKNOWN", "",
     "Check that nvidia-smi works and that /dev/nvidia-uvm exists (nvidia-modprobe -u -c=0 creates it). After a "
     "suspend, reload the nvidia_uvm module."},
};

static known_failure identify(cuda_result code) {
    for (size_t i = 0; i < COUNT_OF(known_failures); i++)
        if (known_failures[i].code == code) return known_failures[i];
    known_failure other = {code, KILN_ERROR_DEVICE, NULL, "",
                           "Check that nvidia-smi works. If it does, please report this with this message."};
    if (cuda.get_error_name(code, &other.name) != CUDA_SUCCESS || !other.name) other.name = "an unknown code";
    return other;
}

static kiln_status report(const char *symbol, known_failure failure, const char *detail) {
    bool has_detail = detail && *detail;
    return fail_as(failure.id, failure.status,
                   cause("%s failed with %s (%d)%s%s", symbol, failure.name, failure.code,
                         has_detail ? ": " : "", has_detail ? detail : ""),
                   failure.remedy);
}

kiln_status fail_in_cuda(const char *symbol, cuda_result result, const char *detail) {
    return report(symbol, identify(result), detail);
}

kiln_status fail_to_initialise_cuda(cuda_result result) {
    known_failure failure = identify(result);
    failure.status = KILN_ERROR_DEVICE;
    /* The driver reads this variable itself, and an empty value hides every GPU. */
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (result == CUDA_NO_DEVICE && visible) {
        failure.id = "visible-devices";
        failure.remedy = "Unset CUDA_VISIBLE_DEVICES, or set it to a GPU that nvidia-smi -L lists.";
        return report(cuda.initialise_symbol, failure, cause("CUDA_VISIBLE_DEVICES is \"%.200s\"", visible));
    }
    if (result == CUDA_OUT_OF_MEMORY) {
        failure.id = "address-space";
        failure.remedy =
            "The driver reserves much address space. Lift the limit with ulimit -v unlimited, or under "
            "AddressSanitizer set ASAN_OPTIONS=protect_shadow_gap=0.";
    }
    return report(cuda.initialise_symbol, failure, cause("the driver is %s", cuda.library.path));
}

kiln_status fail_after_fork(void) {
    return fail_as(
        "forked", KILN_ERROR_DEVICE,
        "this process was forked after its parent opened the GPU, and the driver does not survive a fork",
        "Fork before the first use of Kiln, or start the child with exec (in Python, the spawn method).");
}
