/* A hipBLAS of the release ROCM that only notes how it is asked for a product. */
#include "libs/gpu_blas.h"

#include <stdio.h>

char stand_in_request[128];

int hipblasCreate(void **handle) {
    *handle = stand_in_request;
    return 0;
}

int hipblasSetStream(void *handle, void *stream) { return !handle || stream; }

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */
#define NOTING(name, parameters)                                                                  \
    int hipblas##name parameters {                                                                \
        snprintf(stand_in_request, sizeof stand_in_request, #name " %d %d %d %d %d", a_operation, \
                 b_operation, c_type, compute_type, algorithm);                                   \
        return 0;                                                                                 \
    }
NOTING(GemmEx, GEMM_EX(int))
NOTING(GemmStridedBatchedEx, GEMM_STRIDED_BATCHED_EX(int))
#if ROCM >= 6
NOTING(GemmStridedBatchedEx_64, GEMM_STRIDED_BATCHED_EX(int64_t))
#endif
#if ROCM == 6
NOTING(GemmEx_v2, GEMM_EX(int))
NOTING(GemmStridedBatchedEx_v2, GEMM_STRIDED_BATCHED_EX(int))
#endif
/* NOLINTEND(misc-unused-parameters) */
