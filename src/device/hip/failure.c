/* The runtime's result codes as Kiln's errors. */
#include "device/hip/runtime.h"

#define FIND_BAD_ACCESS                                                                                    \
    "The GPU is unusable until the process restarts. Check that wrapped device memory is as large as was " \
    "declared and has not been freed, or run with KILN_DEVICE=sim to find the access."
#define CHECK_CHIP                                                                                      \
    "Unset HSA_OVERRIDE_GFX_VERSION if you set it, and KILN_GFX_OVERRIDE. If this remains, check that " \
    "libamdhip64, libhiprtc and libamd_comgr are of one release of ROCm, and pin it with KILN_ROCM_HOME."

typedef struct {
    int code;
    kiln_status status;
    const char *id, *remedy;
} known_failure;

static const known_failure known_failures[] = {
    {hipErrorOutOfMemory, KILN_ERROR_MEMORY, "",
     "Free some arrays or work in smaller pieces. rocm-smi --showpids lists what holds the GPU's memory."},
    {hipErrorDeinitialized, KILN_ERROR_DEVICE, "",
     "The runtime has shut down because the process is exiting. Finish GPU work before main returns."},
    {hipErrorNoDevice, KILN_ERROR_DEVICE, "",
     "Check that rocminfo lists a GPU, and that your job or container was given one."},
    {hipErrorNoBinaryForGpu, KILN_ERROR_DEVICE, "gfx-mismatch", CHECK_CHIP},
    {hipErrorECCNotCorrectable, KILN_ERROR_DEVICE, "",
     "The GPU's memory has a hardware fault. Use another GPU, and tell the machine's administrator."},
    {hipErrorSharedObjectInitFailed, KILN_ERROR_DEVICE, "gfx-mismatch", CHECK_CHIP},
    {hipErrorIllegalAddress, KILN_ERROR_DEVICE, "", FIND_BAD_ACCESS},
    {hipErrorLaunchOutOfResources, KILN_ERROR_UNSUPPORTED, "",
     "Launch smaller groups, or use less shared memory."},
    {hipErrorLaunchFailure, KILN_ERROR_DEVICE, "", FIND_BAD_ACCESS},
};

static known_failure identify(int code) {
    for (size_t i = 0; i < COUNT_OF(known_failures); i++)
        if (known_failures[i].code == code) return known_failures[i];
    return (known_failure){code, KILN_ERROR_DEVICE, "",
                           "Run kiln doctor. If it finds nothing, please report this with this message."};
}

kiln_status fail_in_hip(const char *symbol, int result, const char *detail) {
    /* The runtime keeps the code for the thread, where other HIP code would take it for its own. */
    hip.hipGetLastError();
    known_failure failure = identify(result);
    const char *name = hip.hipGetErrorName(result);
    return fail_as(failure.id, failure.status,
                   cause("%s failed with %s (%d)%s%s", symbol, name ? name : "an unknown code", result,
                         detail ? ": " : "", detail ? detail : ""),
                   failure.remedy);
}
