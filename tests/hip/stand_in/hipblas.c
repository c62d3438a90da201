/* The hipBLAS of ROCm 7, on cuBLAS. */
#include "nvidia.h"

#include "libs/gpu_blas.h"
#include "libs/solvers/gpu_lists.h"

#define AS_CONSTANT(name, value) name = (value),
enum {
    CUBLAS_CONSTANTS(AS_CONSTANT) HIPBLAS_CONSTANTS(AS_CONSTANT) HIPBLAS_CONSTANTS_FROM_ROCM_6(AS_CONSTANT)
};
enum { HIPBLAS_STATUS_INTERNAL_ERROR = 6, HIPBLAS_OP_C = 113, NOT_A_CODE = 9999 };

static int as_hip_status(int status) {
    switch (status) {
    case 0: return 0;
    case CUBLAS_STATUS_ALLOC_FAILED: return HIPBLAS_STATUS_ALLOC_FAILED;
    case CUBLAS_STATUS_NOT_SUPPORTED: return HIPBLAS_STATUS_NOT_SUPPORTED;
    default: return HIPBLAS_STATUS_INTERNAL_ERROR;
    }
}
#define CUBLAS(...) as_hip_status(FORWARD("libcublas", __VA_ARGS__))

/* Numbers that are not hipBLAS's become ones that cuBLAS refuses. */
static int cuda_operation(int operation) {
    return operation >= HIPBLAS_OP_N && operation <= HIPBLAS_OP_C ? operation - HIPBLAS_OP_N : NOT_A_CODE;
}

static int cuda_sums(int compute_type, int algorithm) {
    if (algorithm != HIPBLAS_GEMM_DEFAULT) return NOT_A_CODE;
    return compute_type == HIPBLAS_COMPUTE_32F   ? CUBLAS_COMPUTE_32F
           : compute_type == HIPBLAS_COMPUTE_64F ? CUBLAS_COMPUTE_64F
                                                 : NOT_A_CODE;
}

/* rocBLAS never rounds the parts of a sum. */
int hipblasCreate(void **handle) {
    int status = CUBLAS(cublasCreate_v2, (void **), handle);
    return status ? status
                  : CUBLAS(cublasSetMathMode, (void *, int), *handle,
                           CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
}

int hipblasSetStream(void *handle, void *stream) {
    return CUBLAS(cublasSetStream_v2, (void *, void *), handle, stream);
}

int hipblasGemmEx GEMM_EX(int) {
    return CUBLAS(cublasGemmEx, GEMM_EX(int), handle, cuda_operation(a_operation),
                  cuda_operation(b_operation), m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c,
                  c_type, ldc, cuda_sums(compute_type, algorithm), CUBLAS_GEMM_DEFAULT);
}

#define FORWARD_BATCH(name, extent)                                                                          \
    int hipblas##name GEMM_STRIDED_BATCHED_EX(extent) {                                                      \
        return CUBLAS(cublas##name, GEMM_STRIDED_BATCHED_EX(extent), handle, cuda_operation(a_operation),    \
                      cuda_operation(b_operation), m, n, k, alpha, a, a_type, lda, a_stride, b, b_type, ldb, \
                      b_stride, beta, c, c_type, ldc, c_stride, batch, cuda_sums(compute_type, algorithm),   \
                      CUBLAS_GEMM_DEFAULT);                                                                  \
    }
FORWARD_BATCH(GemmStridedBatchedEx, int)
FORWARD_BATCH(GemmStridedBatchedEx_64, int64_t)

/* ---- Solvers ---- */

enum { CUSOLVER_CONSTANTS(AS_CONSTANT) HIPSOLVER_CONSTANTS(AS_CONSTANT) };

static int cuda_side(int side) { return side == HIPBLAS_SIDE_LEFT ? CUBLAS_SIDE_LEFT : NOT_A_CODE; }

static int cuda_fill(int uplo) {
    return uplo == HIPBLAS_FILL_MODE_LOWER   ? CUBLAS_FILL_MODE_LOWER
           : uplo == HIPBLAS_FILL_MODE_UPPER ? CUBLAS_FILL_MODE_UPPER
                                             : NOT_A_CODE;
}

static int cuda_diagonal(int diag) {
    return diag == HIPBLAS_DIAG_UNIT       ? CUBLAS_DIAG_UNIT
           : diag == HIPBLAS_DIAG_NON_UNIT ? CUBLAS_DIAG_NON_UNIT
                                           : NOT_A_CODE;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `parameters` is part of a declarator. */
#define ONE(name, cuda_name, parameters, ...) \
    int hipblas##name parameters { return CUBLAS(cublas##cuda_name, parameters, __VA_ARGS__); }
/* NOLINTEND(bugprone-macro-parentheses) */
#define FOUR(name, cuda_name, ...)          \
    ONE(S##name, S##cuda_name, __VA_ARGS__) \
    ONE(D##name, D##cuda_name, __VA_ARGS__) \
    ONE(C##name, C##cuda_name, __VA_ARGS__) ONE(Z##name, Z##cuda_name, __VA_ARGS__)
#define TRIANGLE cuda_fill(uplo), cuda_operation(trans), cuda_diagonal(diag)

/* clang-format off */
FOUR(trsv, trsv_v2, (void *handle, int uplo, int trans, int diag, int n, const void *a, int lda, void *x, int step),
     handle, TRIANGLE, n, a, lda, x, step)
FOUR(trsm, trsm_v2,
     (void *handle, int side, int uplo, int trans, int diag, int m, int n, const void *alpha, const void *a, int lda,
      void *b, int ldb),
     handle, cuda_side(side), TRIANGLE, m, n, alpha, a, lda, b, ldb)
FOUR(trsmBatched, trsmBatched,
     (void *handle, int side, int uplo, int trans, int diag, int m, int n, const void *alpha, const void *a_list,
      int lda, const void *b_list, int ldb, int count),
     handle, cuda_side(side), TRIANGLE, m, n, alpha, a_list, lda, b_list, ldb, count)
FOUR(getrfBatched, getrfBatched, (void *handle, int n, const void *list, int lda, int *pivots, int *info, int count),
     handle, n, list, lda, pivots, info, count)
/* clang-format on */
