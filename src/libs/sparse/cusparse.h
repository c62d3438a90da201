/* Products of a matrix in CSR form with a dense one, by cuSPARSE. Call these inside a public call. */
#ifndef KILN_LIBS_SPARSE_CUSPARSE_H
#define KILN_LIBS_SPARSE_CUSPARSE_H

#include "device/library_calls.h"

/* Its kernels put the columns on an axis of the grid that goes no further. */
enum { WIDEST_SPARSE_PRODUCT = 65535 };

/* result = matrix @ dense, or matrix.T @ dense. The result is row-major with no gaps, and need not be set. */
typedef struct {
    kiln_dtype dtype, index_dtype;
    bool is_transposed;
    bool is_column_major;   /* This and... */
    int64_t leading_stride; /* ...this are of the dense operand. With a width of 1, it has no gaps. */
    int64_t entry_count, dense_rows, result_rows, width;
    device_address offsets, columns, values, dense, result, work;
} sparse_product;

bool has_sparse_library(const device *user);
kiln_status measure_sparse_product(stream *on, const sparse_product *product, size_t *work_bytes);
library_call sparse_product_call(const sparse_product *product);

#endif
