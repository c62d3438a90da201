/* hipSOLVER's dense solvers, on cuSOLVER. */
#include "nvidia.h"

#include "libs/solvers/gpu_lists.h"

#define AS_CONSTANT(name, value) name = (value),
enum { CUSOLVER_CONSTANTS(AS_CONSTANT) HIPSOLVER_CONSTANTS(AS_CONSTANT) NOT_A_CODE = 9999 };

/* The declarations, so that the compiler holds the definitions to them. */
#define AS_PROTOTYPE(result, name, need, parameters) result name parameters;
HIPSOLVER_TWINS(AS_PROTOTYPE)

/* Numbers that are not hipSOLVER's become ones that cuSOLVER refuses. */
static int cuda_fill(int uplo) {
    return uplo == HIPBLAS_FILL_MODE_LOWER   ? CUBLAS_FILL_MODE_LOWER
           : uplo == HIPBLAS_FILL_MODE_UPPER ? CUBLAS_FILL_MODE_UPPER
                                             : NOT_A_CODE;
}

static int cuda_job(int jobz) {
    return jobz == HIPSOLVER_EIG_MODE_VECTOR     ? CUSOLVER_EIG_MODE_VECTOR
           : jobz == HIPSOLVER_EIG_MODE_NOVECTOR ? CUSOLVER_EIG_MODE_NOVECTOR
                                                 : NOT_A_CODE;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `parameters` is part of a declarator. */
#define ONE(name, parameters, ...)                                                \
    int hipsolverDn##name parameters {                                            \
        return FORWARD("libcusolver", cusolverDn##name, parameters, __VA_ARGS__); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#define FOUR(real, complex, ...) \
    ONE(S##real, __VA_ARGS__)    \
    ONE(D##real, __VA_ARGS__) ONE(C##complex, __VA_ARGS__) ONE(Z##complex, __VA_ARGS__)

/* clang-format off */
ONE(Create, (void **handle), handle)
ONE(SetStream, (void *handle, void *stream), handle, stream)
ONE(CreateSyevjInfo, (void **settings), settings)
FOUR(getrf_bufferSize, getrf_bufferSize, (void *handle, int m, int n, void *a, int lda, int *lwork),
     handle, m, n, a, lda, lwork)
FOUR(getrf, getrf, (void *handle, int m, int n, void *a, int lda, void *work, int *pivots, int *info),
     handle, m, n, a, lda, work, pivots, info)
FOUR(potrf_bufferSize, potrf_bufferSize, (void *handle, int uplo, int n, void *a, int lda, int *lwork),
     handle, cuda_fill(uplo), n, a, lda, lwork)
FOUR(potrf, potrf, (void *handle, int uplo, int n, void *a, int lda, void *work, int lwork, int *info),
     handle, cuda_fill(uplo), n, a, lda, work, lwork, info)
FOUR(potrfBatched, potrfBatched, (void *handle, int uplo, int n, void *list, int lda, int *info, int count),
     handle, cuda_fill(uplo), n, list, lda, info, count)
FOUR(geqrf_bufferSize, geqrf_bufferSize, (void *handle, int m, int n, void *a, int lda, int *lwork),
     handle, m, n, a, lda, lwork)
FOUR(geqrf, geqrf, (void *handle, int m, int n, void *a, int lda, void *tau, void *work, int lwork, int *info),
     handle, m, n, a, lda, tau, work, lwork, info)
FOUR(orgqr_bufferSize, ungqr_bufferSize,
     (void *handle, int m, int n, int k, const void *a, int lda, const void *tau, int *lwork),
     handle, m, n, k, a, lda, tau, lwork)
FOUR(orgqr, ungqr,
     (void *handle, int m, int n, int k, void *a, int lda, const void *tau, void *work, int lwork, int *info),
     handle, m, n, k, a, lda, tau, work, lwork, info)
FOUR(syevd_bufferSize, heevd_bufferSize,
     (void *handle, int jobz, int uplo, int n, const void *a, int lda, const void *w, int *lwork),
     handle, cuda_job(jobz), cuda_fill(uplo), n, a, lda, w, lwork)
FOUR(syevd, heevd,
     (void *handle, int jobz, int uplo, int n, void *a, int lda, void *w, void *work, int lwork, int *info),
     handle, cuda_job(jobz), cuda_fill(uplo), n, a, lda, w, work, lwork, info)
FOUR(syevjBatched_bufferSize, heevjBatched_bufferSize,
     (void *handle, int jobz, int uplo, int n, const void *a, int lda, const void *w, int *lwork, void *settings,
      int count),
     handle, cuda_job(jobz), cuda_fill(uplo), n, a, lda, w, lwork, settings, count)
FOUR(syevjBatched, heevjBatched,
     (void *handle, int jobz, int uplo, int n, void *a, int lda, void *w, void *work, int lwork, int *info,
      void *settings, int count),
     handle, cuda_job(jobz), cuda_fill(uplo), n, a, lda, w, work, lwork, info, settings, count)
FOUR(gesvd_bufferSize, gesvd_bufferSize, (void *handle, int m, int n, int *lwork), handle, m, n, lwork)
FOUR(gesvd, gesvd,
     (void *handle, signed char jobu, signed char jobvt, int m, int n, void *a, int lda, void *s, void *u, int ldu,
      void *vt, int ldvt, void *work, int lwork, void *rwork, int *info),
     handle, jobu, jobvt, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, rwork, info)
/* clang-format on */
