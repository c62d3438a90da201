/* The declarations of cuBLAS and of hipBLAS, whose functions are twins. */
#ifndef KILN_LIBS_GPU_BLAS_H
#define KILN_LIBS_GPU_BLAS_H

#include <stdint.h>

/* clang-format off */

#define GEMM_EX(extent) \
    (void *handle, int a_operation, int b_operation, extent m, extent n, extent k, const void *alpha, \
     const void *a, int a_type, extent lda, const void *b, int b_type, extent ldb, const void *beta, \
     void *c, int c_type, extent ldc, int compute_type, int algorithm)
#define GEMM_STRIDED_BATCHED_EX(extent) \
    (void *handle, int a_operation, int b_operation, extent m, extent n, extent k, const void *alpha, \
     const void *a, int a_type, extent lda, int64_t a_stride, const void *b, int b_type, extent ldb, \
     int64_t b_stride, const void *beta, void *c, int c_type, extent ldc, int64_t c_stride, extent batch, \
     int compute_type, int algorithm)

#define CUBLAS_FUNCTIONS(X) \
    X(int, cublasCreate_v2,               REQUIRED, (void **handle)) \
    X(int, cublasSetStream_v2,            REQUIRED, (void *handle, void *stream)) \
    X(int, cublasSetMathMode,             REQUIRED, (void *handle, int mode)) \
    X(int, cublasGemmEx,                  REQUIRED, GEMM_EX(int)) \
    X(int, cublasGemmStridedBatchedEx,    REQUIRED, GEMM_STRIDED_BATCHED_EX(int)) \
    X(int, cublasGemmStridedBatchedEx_64, OPTIONAL, GEMM_STRIDED_BATCHED_EX(int64_t))

#define CUBLAS_CONSTANTS(X) \
    X(CUBLAS_STATUS_NOT_INITIALIZED, 1) X(CUBLAS_STATUS_ALLOC_FAILED, 3) X(CUBLAS_STATUS_ARCH_MISMATCH, 8) \
    X(CUBLAS_STATUS_NOT_SUPPORTED, 15) X(CUBLAS_OP_N, 0) X(CUBLAS_OP_T, 1) X(CUBLAS_GEMM_DEFAULT, -1) \
    X(CUBLAS_COMPUTE_32F, 68) X(CUBLAS_COMPUTE_64F, 70) X(CUBLAS_COMPUTE_32F_FAST_TF32, 77) \
    X(CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, 16)

/* ROCm 5 names types by an enum of hipBLAS's own. ROCm 6 adds functions that end in _v2 and take HIP's, and
 * ROCm 7 gives those the plain names. */
#define HIPBLAS_FUNCTIONS(X) \
    X(int, hipblasCreate,                     REQUIRED, (void **handle)) \
    X(int, hipblasSetStream,                  REQUIRED, (void *handle, void *stream)) \
    X(int, hipblasGemmEx,                     REQUIRED, GEMM_EX(int)) \
    X(int, hipblasGemmStridedBatchedEx,       REQUIRED, GEMM_STRIDED_BATCHED_EX(int)) \
    X(int, hipblasGemmStridedBatchedEx_64,    OPTIONAL, GEMM_STRIDED_BATCHED_EX(int64_t)) \
    X(int, hipblasGemmEx_v2,                  OPTIONAL, GEMM_EX(int)) \
    X(int, hipblasGemmStridedBatchedEx_v2,    OPTIONAL, GEMM_STRIDED_BATCHED_EX(int)) \
    X(int, hipblasGemmStridedBatchedEx_v2_64, OPTIONAL, GEMM_STRIDED_BATCHED_EX(int64_t))

#define HIPBLAS_CONSTANTS(X) \
    X(HIPBLAS_STATUS_NOT_INITIALIZED, 1) X(HIPBLAS_STATUS_ALLOC_FAILED, 2) X(HIPBLAS_STATUS_NOT_SUPPORTED, 7) \
    X(HIPBLAS_STATUS_ARCH_MISMATCH, 8) X(HIPBLAS_OP_N, 111) X(HIPBLAS_OP_T, 112) X(HIPBLAS_GEMM_DEFAULT, 160)
#define HIPBLAS_CONSTANTS_FROM_ROCM_6(X) X(HIPBLAS_COMPUTE_32F, 2) X(HIPBLAS_COMPUTE_64F, 7)
#define HIPBLAS_CONSTANTS_UNTIL_ROCM_6(X) \
    X(HIPBLAS_R_16F, 150) X(HIPBLAS_R_32F, 151) X(HIPBLAS_R_64F, 152) X(HIPBLAS_C_32F, 154) \
    X(HIPBLAS_C_64F, 155) X(HIPBLAS_R_16B, 168)

/* clang-format on */

#endif
