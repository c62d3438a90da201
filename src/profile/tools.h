/* The declarations of NVIDIA's NVTX and CUPTI. */
#ifndef KILN_PROFILE_TOOLS_H
#define KILN_PROFILE_TOOLS_H

#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#define NVTX_FUNCTIONS(X) \
    X(int, nvtxRangePushA, REQUIRED, (const char *name)) \
    X(int, nvtxRangePop,   REQUIRED, (void))

typedef void cupti_buffer_request(uint8_t **space, size_t *bytes, size_t *most_records);
typedef void cupti_buffer_return(void *context, uint32_t stream, uint8_t *space, size_t bytes, size_t filled_bytes);

#define CUPTI_FUNCTIONS(X) \
    X(int, cuptiActivityRegisterCallbacks, REQUIRED, (cupti_buffer_request *request, cupti_buffer_return *give_back)) \
    X(int, cuptiActivityEnable,            REQUIRED, (int kind)) \
    X(int, cuptiActivityDisable,           REQUIRED, (int kind)) \
    X(int, cuptiActivityFlushAll,          REQUIRED, (uint32_t flags)) \
    X(int, cuptiActivityGetNextRecord,     REQUIRED, (uint8_t *space, size_t filled_bytes, void **record)) \
    X(int, cuptiGetTimestamp,              REQUIRED, (uint64_t *nanoseconds))

#define CUPTI_CONSTANTS(X) X(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, 10) X(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED, 1)
/* clang-format on */

/* Each release has a longer record than the last, and all start like this. */
typedef struct {
    int32_t kind;
    uint8_t skipped[12];
    uint64_t start, end, completed;
    uint32_t device, context, stream;
    uint8_t skipped_too[52];
    const char *name;
} cupti_kernel_record;

#endif
