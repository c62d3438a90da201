/* The binary interface of ROCm 5 to 7, so that no HIP header is needed. tests/abi holds it against AMD's. */
#ifndef KILN_DEVICE_HIP_DECLARATIONS_H
#define KILN_DEVICE_HIP_DECLARATIONS_H

/* clang-format off */

/* Before ROCm 6 there is no ...R0600, and from then on the plain symbol keeps the old layout. */
#define HIP_FUNCTIONS(X) \
    X(int, hipInit,                     REQUIRED, (unsigned flags)) \
    X(int, hipRuntimeGetVersion,        REQUIRED, (int *version)) \
    X(const char *, hipGetErrorName,    REQUIRED, (int code)) \
    X(int, hipGetLastError,             REQUIRED, (void)) \
    X(int, hipGetDeviceCount,           REQUIRED, (int *count)) \
    X(int, hipGetDeviceProperties,      OPTIONAL, (void *properties, int device)) \
    X(int, hipGetDevicePropertiesR0600, OPTIONAL, (void *properties, int device)) \
    X(int, hipDeviceGetUuid,            OPTIONAL, (void *uuid, int device)) \
    X(int, hipDeviceCanAccessPeer,      OPTIONAL, (int *can, int device, int peer)) \
    X(int, hipDeviceEnablePeerAccess,   OPTIONAL, (int peer, unsigned flags)) \
    X(int, hipGetDevice,                REQUIRED, (int *device)) \
    X(int, hipSetDevice,                REQUIRED, (int device)) \
    X(int, hipDeviceSynchronize,        REQUIRED, (void)) \
    X(int, hipMalloc,                   REQUIRED, (void **address, size_t bytes)) \
    X(int, hipMallocManaged,            OPTIONAL, (void **address, size_t bytes, unsigned flags)) \
    X(int, hipFree,                     REQUIRED, (void *address)) \
    X(int, hipHostMalloc,               REQUIRED, (void **host, size_t bytes, unsigned flags)) \
    X(int, hipHostFree,                 REQUIRED, (void *host)) \
    X(int, hipHostGetDevicePointer,     REQUIRED, (void **address, void *host, unsigned flags)) \
    X(int, hipPointerGetAttributes,     REQUIRED, (void *attributes, const void *pointer)) \
    X(int, hipMemcpyAsync,              REQUIRED, (void *to, const void *from, size_t bytes, int kind, void *stream)) \
    X(int, hipStreamCreateWithFlags,    REQUIRED, (void **stream, unsigned flags)) \
    X(int, hipStreamSynchronize,        REQUIRED, (void *stream)) \
    X(int, hipStreamWaitEvent,          REQUIRED, (void *stream, void *event, unsigned flags)) \
    X(int, hipEventCreateWithFlags,     REQUIRED, (void **event, unsigned flags)) \
    X(int, hipEventRecord,              REQUIRED, (void *event, void *stream)) \
    X(int, hipEventSynchronize,         REQUIRED, (void *event)) \
    X(int, hipEventQuery,               REQUIRED, (void *event)) \
    X(int, hipEventElapsedTime,         REQUIRED, (float *milliseconds, void *start, void *end)) \
    X(int, hipEventDestroy,             REQUIRED, (void *event)) \
    X(int, hipStreamBeginCapture,       OPTIONAL, (void *stream, int mode)) \
    X(int, hipStreamEndCapture,         OPTIONAL, (void *stream, void **graph)) \
    X(int, hipGraphInstantiate,         OPTIONAL, (void **instance, void *graph, void **bad_node, char *log, size_t log_bytes)) \
    X(int, hipGraphLaunch,              OPTIONAL, (void *instance, void *stream)) \
    X(int, hipGraphExecDestroy,         OPTIONAL, (void *instance)) \
    X(int, hipGraphDestroy,             OPTIONAL, (void *graph)) \
    X(int, hipModuleLoadData,           REQUIRED, (void **module, const void *image)) \
    X(int, hipModuleUnload,             REQUIRED, (void *module)) \
    X(int, hipModuleGetFunction,        REQUIRED, (void **function, void *module, const char *name)) \
    X(int, hipFuncGetAttribute,         OPTIONAL, (int *value, int attribute, void *function)) \
    X(int, hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, OPTIONAL, (int *count, void *function, int group_size, size_t shared_bytes)) \
    X(int, hipModuleLaunchKernel,       REQUIRED, (void *function, unsigned groups_x, unsigned groups_y, unsigned groups_z, unsigned size_x, unsigned size_y, unsigned size_z, unsigned shared_bytes, void *stream, void **parameters, void **extra))

#define HIP_RESULTS(X) \
    X(hipSuccess, 0) \
    X(hipErrorInvalidValue, 1) \
    X(hipErrorOutOfMemory, 2) \
    X(hipErrorDeinitialized, 4) \
    X(hipErrorInvalidConfiguration, 9) \
    X(hipErrorNoDevice, 100) \
    X(hipErrorInvalidDevice, 101) \
    X(hipErrorInvalidImage, 200) \
    X(hipErrorNoBinaryForGpu, 209) \
    X(hipErrorECCNotCorrectable, 214) \
    X(hipErrorInvalidKernelFile, 218) \
    X(hipErrorSharedObjectInitFailed, 303) \
    X(hipErrorNotFound, 500) \
    X(hipErrorNotReady, 600) \
    X(hipErrorIllegalAddress, 700) \
    X(hipErrorLaunchOutOfResources, 701) \
    X(hipErrorPeerAccessAlreadyEnabled, 704) \
    X(hipErrorLaunchFailure, 719)

#define HIP_CONSTANTS(X) \
    HIP_RESULTS(X) \
    X(hipMemcpyHostToDevice, 1) \
    X(hipMemcpyDeviceToHost, 2) \
    X(hipMemcpyDeviceToDevice, 3) \
    X(hipMemcpyDefault, 4) \
    X(hipMemAttachGlobal, 1) \
    X(hipStreamCaptureModeRelaxed, 2) \
    X(hipEventDefault, 0) \
    X(hipStreamNonBlocking, 1) \
    X(hipEventDisableTiming, 2) \
    X(hipHostMallocPortable, 1) \
    X(hipHostMallocMapped, 2) \
    X(hipHostMallocCoherent, 0x40000000) \
    X(HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 3) \
    X(HIP_FUNC_ATTRIBUTE_NUM_REGS, 4)

/* In AMD's header these are pointers. The last is not CUDA's 0. */
#define HIP_LAUNCH_MARKS(X) \
    X(HIP_LAUNCH_PARAM_BUFFER_POINTER, 1) \
    X(HIP_LAUNCH_PARAM_BUFFER_SIZE, 2) \
    X(HIP_LAUNCH_PARAM_END, 3)

/* What is read of hipDeviceProp_t: type, member, offset in ROCm 5, offset in hipDeviceProp_tR0600. */
#define HIP_PROPERTIES(X) \
    X(hip_name, name,                     0,   0) \
    X(hip_name, gcnArchName,              396, 1160) \
    X(size_t, totalGlobalMem,             256, 288) \
    X(size_t, sharedMemPerBlock,          264, 296) \
    X(int, warpSize,                      276, 308) \
    X(int, maxThreadsPerBlock,            280, 320) \
    X(int, multiProcessorCount,           336, 388) \
    X(int, maxThreadsPerMultiProcessor,   344, 624) \
    X(int, pciDomainID,                   364, 592) \
    X(int, pciBusID,                      368, 584) \
    X(int, pciDeviceID,                   372, 588) \
    X(int, integrated,                    652, 396)

#define HIPRTC_FUNCTIONS(X) \
    X(int, hiprtcCreateProgram,     REQUIRED, (void **program, const char *source, const char *name, int header_count, const char **headers, const char **header_names)) \
    X(int, hiprtcDestroyProgram,    REQUIRED, (void **program)) \
    X(int, hiprtcCompileProgram,    REQUIRED, (void *program, int count, const char **flags)) \
    X(int, hiprtcGetProgramLogSize, REQUIRED, (void *program, size_t *bytes)) \
    X(int, hiprtcGetProgramLog,     REQUIRED, (void *program, char *log)) \
    X(int, hiprtcGetCodeSize,       REQUIRED, (void *program, size_t *bytes)) \
    X(int, hiprtcGetCode,           REQUIRED, (void *program, char *code))

#define HIPRTC_CONSTANTS(X) \
    X(HIPRTC_ERROR_OUT_OF_MEMORY, 1) \
    X(HIPRTC_ERROR_INVALID_OPTION, 5) \
    X(HIPRTC_ERROR_COMPILATION, 6)

#define COMGR_FUNCTIONS(X) \
    X(int, amd_comgr_get_isa_count, REQUIRED, (size_t *count)) \
    X(int, amd_comgr_get_isa_name,  REQUIRED, (size_t index, const char **name))

/* clang-format on */

typedef char hip_name[256];
enum { HIP_PROPERTIES_BYTES_BEFORE_6 = 792, HIP_PROPERTIES_BYTES = 1472 };

/* hipPointerAttribute_t. The numbers for kinds of memory changed in ROCm 6, so the addresses are asked. */
typedef struct {
    int kind, device;
    void *devicePointer, *hostPointer;
    int isManaged;
    unsigned allocationFlags;
} hip_pointer;

#endif
