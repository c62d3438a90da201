/* The declarations of CBLAS, and of OpenBLAS's additions to it. */
#ifndef KILN_LIBS_CBLAS_H
#define KILN_LIBS_CBLAS_H

/* clang-format off */

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#define CBLAS_GEMM(factor, element) \
    (int order, int a_operation, int b_operation, int m, int n, int k, factor alpha, const element *a, int lda, \
     const element *b, int ldb, factor beta, element *c, int ldc)
#define CBLAS_GEMV(factor, element) \
    (int order, int operation, int m, int n, factor alpha, const element *a, int lda, const element *x, \
     int x_step, factor beta, element *y, int y_step)
/* NOLINTEND(bugprone-macro-parentheses) */

#define CBLAS_FUNCTIONS(X) \
    X(void, cblas_sgemm, REQUIRED, CBLAS_GEMM(float, float)) \
    X(void, cblas_dgemm, REQUIRED, CBLAS_GEMM(double, double)) \
    X(void, cblas_cgemm, REQUIRED, CBLAS_GEMM(const void *, void)) \
    X(void, cblas_zgemm, REQUIRED, CBLAS_GEMM(const void *, void)) \
    X(void, cblas_sgemv, REQUIRED, CBLAS_GEMV(float, float)) \
    X(void, cblas_dgemv, REQUIRED, CBLAS_GEMV(double, double)) \
    X(void, cblas_cgemv, REQUIRED, CBLAS_GEMV(const void *, void)) \
    X(void, cblas_zgemv, REQUIRED, CBLAS_GEMV(const void *, void)) \
    X(void, openblas_set_num_threads, OPTIONAL, (int count)) \
    X(int,  openblas_get_num_threads, OPTIONAL, (void)) \
    X(int,  openblas_get_parallel,    OPTIONAL, (void))

#define CBLAS_CONSTANTS(X) X(CblasColMajor, 102) X(CblasNoTrans, 111) X(CblasTrans, 112)

/* clang-format on */

#endif
