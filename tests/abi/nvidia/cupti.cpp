#include "check.h"

#include <cupti.h>

#include "profile/tools.h"

CUPTI_FUNCTIONS(CHECK_FUNCTION)
CUPTI_CONSTANTS(CHECK_CONSTANT)
static_assert(abi::is_called_alike((cupti_buffer_request *)nullptr,
                                   (CUpti_BuffersCallbackRequestFunc) nullptr, false));
static_assert(abi::is_called_alike((cupti_buffer_return *)nullptr,
                                   (CUpti_BuffersCallbackCompleteFunc) nullptr, false));

#define CHECK_RECORD(theirs)                                              \
    CHECK_OFFSET(offsetof(cupti_kernel_record, start), theirs, start)     \
    CHECK_OFFSET(offsetof(cupti_kernel_record, end), theirs, end)         \
    CHECK_OFFSET(offsetof(cupti_kernel_record, device), theirs, deviceId) \
    CHECK_OFFSET(offsetof(cupti_kernel_record, stream), theirs, streamId) \
    CHECK_OFFSET(offsetof(cupti_kernel_record, name), theirs, name)
CHECK_RECORD(CUpti_ActivityKernel5)
CHECK_RECORD(CUpti_ActivityKernel9)
#if CUDA_VERSION >= 13000
CHECK_RECORD(CUpti_ActivityKernel10)
#endif
