/* Fourier transforms of nodes, not normalised. Each function passes NULL on. */
#ifndef KILN_FFT_TRANSFORM_H
#define KILN_FFT_TRANSFORM_H

#include "graph/build.h"
#include "libs/fft/fft.h"

/* The input is f32 or f64 for FFT_FROM_REAL, and otherwise complex. FFT_TO_REAL does the real axis last, and
 * there ignores the imaginary parts of the bins that are their own mirror images. */
typedef struct {
    fft_kind kind;
    axis_set axes;
    int real_axis;       /* One of `axes`, if the kind has a real side. */
    int64_t real_length; /* The complex side has real_length / 2 + 1 bins there. */
} transform;

/* As an operation, which can be differentiated. */
node *apply_transform(node *x, const transform *wanted);

kiln_shape transformed_shape(const node *x, const transform *wanted);
kiln_dtype transformed_dtype(const node *x, const transform *wanted);

/* Whether each bin of the real axis is its own mirror image: the first and, for an even length, the last. */
node *is_unpaired_bin(const transform *of, int rank);

/* ---- The two ways to compute one. The input is not empty, and no length is 1. ---- */

/* Along at most the library's `most_axes`. */
node *transform_by_library(const fft_library *library, node *x, const transform *wanted);
/* Along one axis. */
node *transform_by_own_kernels(node *x, const transform *wanted);

#endif
