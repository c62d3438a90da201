/* What Kiln uses of cuSPARSE. */
#ifndef KILN_LIBS_SPARSE_CUSPARSE_DECLARATIONS_H
#define KILN_LIBS_SPARSE_CUSPARSE_DECLARATIONS_H

/* clang-format off */
#define CUSPARSE_FUNCTIONS(X) \
    X(int, cusparseCreate,          REQUIRED, (void **handle)) \
    X(int, cusparseSetStream,       REQUIRED, (void *handle, void *stream)) \
    X(int, cusparseCreateCsr,       REQUIRED, (void **matrix, int64_t rows, int64_t columns, int64_t entries, \
        void *offsets, void *indices, void *values, int offset_type, int index_type, int base, int type)) \
    X(int, cusparseCreateDnVec,     REQUIRED, (void **vector, int64_t size, void *values, int type)) \
    X(int, cusparseCreateDnMat,     REQUIRED, (void **matrix, int64_t rows, int64_t columns, int64_t stride, \
        void *values, int type, int order)) \
    X(int, cusparseDestroySpMat,    REQUIRED, (void *matrix)) \
    X(int, cusparseDestroyDnVec,    REQUIRED, (void *vector)) \
    X(int, cusparseDestroyDnMat,    REQUIRED, (void *matrix)) \
    X(int, cusparseSpMV_bufferSize, REQUIRED, (void *handle, int operation, const void *alpha, void *a, \
        void *x, const void *beta, void *y, int type, int algorithm, size_t *work_bytes)) \
    X(int, cusparseSpMV,            REQUIRED, (void *handle, int operation, const void *alpha, void *a, \
        void *x, const void *beta, void *y, int type, int algorithm, void *work)) \
    X(int, cusparseSpMM_bufferSize, REQUIRED, (void *handle, int operation, int dense_operation, \
        const void *alpha, void *a, void *x, const void *beta, void *y, int type, int algorithm, \
        size_t *work_bytes)) \
    X(int, cusparseSpMM,            REQUIRED, (void *handle, int operation, int dense_operation, \
        const void *alpha, void *a, void *x, const void *beta, void *y, int type, int algorithm, void *work))

#define CUSPARSE_CONSTANTS(X) \
    X(CUSPARSE_STATUS_SUCCESS, 0) X(CUSPARSE_STATUS_ALLOC_FAILED, 2) X(CUSPARSE_STATUS_ARCH_MISMATCH, 4) \
    X(CUSPARSE_STATUS_NOT_SUPPORTED, 10) \
    X(CUSPARSE_OPERATION_NON_TRANSPOSE, 0) X(CUSPARSE_OPERATION_TRANSPOSE, 1) \
    X(CUSPARSE_INDEX_32I, 2) X(CUSPARSE_INDEX_64I, 3) X(CUSPARSE_INDEX_BASE_ZERO, 0) \
    X(CUSPARSE_ORDER_COL, 1) X(CUSPARSE_ORDER_ROW, 2) \
    X(CUSPARSE_SPMV_ALG_DEFAULT, 0) X(CUSPARSE_SPMM_ALG_DEFAULT, 0)
/* clang-format on */

#endif
