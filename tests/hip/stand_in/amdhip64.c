/* HIP's runtime on CUDA's driver. The two number their failures alike. */
#include "../properties.h"
#include "nvidia.h"

#define DRIVER(...) FORWARD("libcuda", __VA_ARGS__)
#define TRY(call)                  \
    do {                           \
        int result = (call);       \
        if (result) return result; \
    } while (0)

enum { MOST_DEVICES = 64 };

/* ---- Devices ---- */

static _Thread_local int current_device;

int hipInit(unsigned flags) {
    return open_nvidia_library("libcuda") ? DRIVER(cuInit, (unsigned), flags) : hipErrorNoDevice;
}

int hipRuntimeGetVersion(int *version) {
    *version = 70000000;
    return hipSuccess;
}

const char *hipGetErrorName(int code) { return name_result(code); }
int hipGetLastError(void) { return hipSuccess; }
int hipGetDeviceCount(int *count) { return DRIVER(cuDeviceGetCount, (int *), count); }

/* A kernel may declare 48 KiB of shared memory, where AMD's cards allow 64. */
int hipGetDevicePropertiesR0600(void *out, int device) {
    properties given = {.gcnArchName = STAND_IN_CHIP, .sharedMemPerBlock = 48 << 10};
    const struct {
        int attribute, *value;
    } wanted[] = {{1, &given.maxThreadsPerBlock},   {10, &given.warpSize},
                  {16, &given.multiProcessorCount}, {33, &given.pciBusID},
                  {34, &given.pciDeviceID},         {39, &given.maxThreadsPerMultiProcessor},
                  {50, &given.pciDomainID}};
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++)
        TRY(DRIVER(cuDeviceGetAttribute, (int *, int, int), wanted[i].value, wanted[i].attribute, device));
    TRY(DRIVER(cuDeviceGetName, (char *, int, int), given.name, sizeof given.name - 1, device));
    TRY(DRIVER(cuDeviceTotalMem_v2, (size_t *, int), &given.totalGlobalMem, device));
    write_properties(out, &given, false);
    return hipSuccess;
}

int hipDeviceGetUuid(void *uuid, int device) {
    unsigned long long halves[2];
    char digits[16 + 1];
    TRY(DRIVER(cuDeviceGetUuid, (void *, int), halves, device));
    snprintf(digits, sizeof digits, "%016llx", halves[0]);
    memcpy(uuid, digits, sizeof digits - 1);
    return hipSuccess;
}

int hipSetDevice(int device) {
    static _Atomic(void *) contexts[MOST_DEVICES];
    if (device < 0 || device >= MOST_DEVICES) return hipErrorInvalidDevice;
    void *context = contexts[device];
    if (!context) TRY(DRIVER(cuDevicePrimaryCtxRetain, (void **, int), &context, device));
    contexts[device] = context;
    current_device = device;
    return DRIVER(cuCtxSetCurrent, (void *), context);
}

/* In HIP every thread is on some device. Kiln always asks which, and that gives the thread its context. */
int hipGetDevice(int *device) { return hipSetDevice(*device = current_device); }

int hipDeviceSynchronize(void) { return DRIVER(cuCtxSynchronize, (void), ); }

/* ---- Memory ---- */

int hipMalloc(void **address, size_t bytes) {
    return DRIVER(cuMemAlloc_v2, (void **, size_t), address, bytes);
}

int hipMallocManaged(void **address, size_t bytes, unsigned flags) {
    return DRIVER(cuMemAllocManaged, (void **, size_t, unsigned), address, bytes, flags);
}

int hipFree(void *address) { return DRIVER(cuMemFree_v2, (void *), address); }
int hipHostFree(void *host) { return DRIVER(cuMemFreeHost, (void *), host); }

int hipHostMalloc(void **host, size_t bytes, unsigned flags) {
    return DRIVER(cuMemHostAlloc, (void **, size_t, unsigned), host, bytes,
                  flags & ~(unsigned)hipHostMallocCoherent);
}

int hipHostGetDevicePointer(void **address, void *host, unsigned flags) {
    return DRIVER(cuMemHostGetDevicePointer_v2, (void **, void *, unsigned), address, host, flags);
}

int hipPointerGetAttributes(void *attributes, const void *pointer) {
    enum { MEMORY_TYPE = 2, IS_MANAGED = 8, DEVICE = 9, OF_HOST = 1 };
    hip_pointer *found = attributes;
    *found = (hip_pointer){0};
    int asked[] = {MEMORY_TYPE, IS_MANAGED, DEVICE};
    void *values[] = {&found->kind, &found->isManaged, &found->device};
    TRY(DRIVER(cuPointerGetAttributes, (unsigned, int *, void **, const void *), 3, asked, values, pointer));
    if (found->kind) found->devicePointer = (void *)pointer;
    if (found->kind == OF_HOST) found->hostPointer = (void *)pointer;
    return hipSuccess;
}

#define COPY(symbol) DRIVER(symbol, (void *, const void *, size_t, void *), to, from, bytes, stream)

int hipMemcpyAsync(void *to, const void *from, size_t bytes, int kind, void *stream) {
    switch (kind) {
    case hipMemcpyHostToDevice: return COPY(cuMemcpyHtoDAsync_v2);
    case hipMemcpyDeviceToHost: return COPY(cuMemcpyDtoHAsync_v2);
    case hipMemcpyDeviceToDevice: return COPY(cuMemcpyDtoDAsync_v2);
    case hipMemcpyDefault: return COPY(cuMemcpyAsync);
    default: return hipErrorInvalidValue;
    }
}

/* ---- Streams and events ---- */

int hipStreamCreateWithFlags(void **stream, unsigned flags) {
    return DRIVER(cuStreamCreate, (void **, unsigned), stream, flags);
}

int hipStreamSynchronize(void *stream) { return DRIVER(cuStreamSynchronize, (void *), stream); }

int hipStreamWaitEvent(void *stream, void *event, unsigned flags) {
    return DRIVER(cuStreamWaitEvent, (void *, void *, unsigned), stream, event, flags);
}

int hipEventCreateWithFlags(void **event, unsigned flags) {
    return DRIVER(cuEventCreate, (void **, unsigned), event, flags);
}

int hipEventRecord(void *event, void *stream) {
    return DRIVER(cuEventRecord, (void *, void *), event, stream);
}
int hipEventSynchronize(void *event) { return DRIVER(cuEventSynchronize, (void *), event); }
int hipEventDestroy(void *event) { return DRIVER(cuEventDestroy_v2, (void *), event); }
int hipEventQuery(void *event) { return DRIVER(cuEventQuery, (void *), event); }

int hipEventElapsedTime(float *milliseconds, void *start, void *end) {
    return DRIVER(cuEventElapsedTime, (float *, void *, void *), milliseconds, start, end);
}

/* ---- Graphs ---- */

int hipStreamBeginCapture(void *stream, int mode) {
    return DRIVER(cuStreamBeginCapture_v2, (void *, int), stream, mode);
}
int hipStreamEndCapture(void *stream, void **graph) {
    return DRIVER(cuStreamEndCapture, (void *, void **), stream, graph);
}

int hipGraphInstantiate(void **instance, void *graph, void **bad_node, char *log, size_t log_bytes) {
    return DRIVER(cuGraphInstantiate_v2, (void **, void *, void **, char *, size_t), instance, graph,
                  bad_node, log, log_bytes);
}

int hipGraphLaunch(void *instance, void *stream) {
    return DRIVER(cuGraphLaunch, (void *, void *), instance, stream);
}
int hipGraphExecDestroy(void *instance) { return DRIVER(cuGraphExecDestroy, (void *), instance); }
int hipGraphDestroy(void *graph) { return DRIVER(cuGraphDestroy, (void *), graph); }

/* ---- Kernels ---- */

int hipModuleLoadData(void **module, const void *image) {
    return DRIVER(cuModuleLoadData, (void **, const void *), module, image);
}

int hipModuleUnload(void *module) { return DRIVER(cuModuleUnload, (void *), module); }

int hipModuleGetFunction(void **function, void *module, const char *name) {
    return DRIVER(cuModuleGetFunction, (void **, void *, const char *), function, module, name);
}

int hipFuncGetAttribute(int *value, int attribute, void *function) {
    return DRIVER(cuFuncGetAttribute, (int *, int, void *), value, attribute, function);
}

int hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *count, void *function, int group_size,
                                                       size_t shared_bytes) {
    return DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int *, void *, int, size_t), count, function,
                  group_size, shared_bytes);
}

int hipModuleLaunchKernel(void *function, unsigned groups_x, unsigned groups_y, unsigned groups_z,
                          unsigned size_x, unsigned size_y, unsigned size_z, unsigned shared_bytes,
                          void *stream, void **parameters, void **extra) {
    TRY(check_launch(groups_x, size_x, parameters, extra));
    void *block[] = {extra[0], extra[1], extra[2], extra[3], NULL};
    return DRIVER(cuLaunchKernel,
                  (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,
                   void **, void **),
                  function, groups_x, groups_y, groups_z, size_x, size_y, size_z, shared_bytes, stream, NULL,
                  *(size_t *)extra[3] ? block : NULL);
}
