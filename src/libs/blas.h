/* Matrix products by the BLAS that suits a device: cuBLAS, hipBLAS, or OpenBLAS or any other CBLAS. Call
 * these inside a public call. */
#ifndef KILN_LIBS_BLAS_H
#define KILN_LIBS_BLAS_H

#include "libs/binding.h"

/* Opens it on first use. On the host that also sets up OpenBLAS's threads, which its LAPACK shares. */
kiln_status bind_blas(const device *user);
/* As can_bind_library. */
bool can_bind_blas(const device *user);

/* The stream's cuBLAS or hipBLAS handle, once that is bound. It takes scalars from the host. Leave its modes
 * as they are. */
kiln_status find_blas_handle(const library_site *site, void **handle);
/* Turns what a function of cuBLAS or hipBLAS returned into an error. */
kiln_status check_blas_result(const library_site *site, const char *function, int result);

/* A batch of matrices. Strides are in elements. */
typedef struct {
    device_address address;
    bool is_column_major;
    int64_t pitch; /* From row to row, or from column to column; at least the length of one. */
    int64_t batch_stride;
} blas_matrices;

/* result = alpha * left @ right + beta * result. No extent is 0, and if beta is, the result is not read. */
typedef struct {
    kiln_dtype dtype;
    bool allows_tf32;
    int64_t batch, rows, inner, columns;
    blas_matrices left, right, result;
    double alpha[2], beta[2]; /* Real and imaginary parts. */
} blas_product;

/* What a bound BLAS takes: these types, and extents and pitches up to this. */
bool blas_takes_dtype(const device *user, kiln_dtype dtype);
int64_t largest_blas_extent(const device *user);

/* Rewrites the product so that its result is column-major, and gives the call, which points at it. */
library_call prepare_blas_product(const device *user, blas_product *product);

#endif
