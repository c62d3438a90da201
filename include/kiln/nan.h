/* Reductions that skip NaN, and a way to replace it. */
#ifndef KILN_NAN_H
#define KILN_NAN_H

#include "reductions.h"
#include "statistics.h"

/* Where every element is NaN, the sum is 0, the product is 1 and the others are NaN. */
KILN_API kiln_array *kiln_nansum(kiln_array *x, kiln_axes axes);
KILN_API kiln_array *kiln_nansum_ex(kiln_array *x, kiln_axes axes, const kiln_reduction_options *options);
KILN_API kiln_array *kiln_nanprod(kiln_array *x, kiln_axes axes);
KILN_API kiln_array *kiln_nanprod_ex(kiln_array *x, kiln_axes axes, const kiln_reduction_options *options);
KILN_API kiln_array *kiln_nanmean(kiln_array *x, kiln_axes axes);
KILN_API kiln_array *kiln_nanmean_ex(kiln_array *x, kiln_axes axes, const kiln_reduction_options *options);
KILN_API kiln_array *kiln_nanvar(kiln_array *x, kiln_axes axes);
KILN_API kiln_array *kiln_nanvar_ex(kiln_array *x, kiln_axes axes, const kiln_variance_options *options);
KILN_API kiln_array *kiln_nanstd(kiln_array *x, kiln_axes axes);
KILN_API kiln_array *kiln_nanstd_ex(kiln_array *x, kiln_axes axes, const kiln_variance_options *options);
KILN_API kiln_array *kiln_nanmin(kiln_array *x, kiln_axes axes);
KILN_API kiln_array *kiln_nanmax(kiln_array *x, kiln_axes axes);

/* Where every element is NaN, the next wait reports an error. As in NumPy, NaN ties with the infinity that
 * loses to every number. */
KILN_API kiln_array *kiln_nanargmin(kiln_array *x, kiln_axes axes);
KILN_API kiln_array *kiln_nanargmax(kiln_array *x, kiln_axes axes);

typedef struct {
    size_t size;                  /* sizeof(kiln_nan_to_num_options) */
    kiln_arg nan, posinf, neginf; /* If left zero: 0, and the type's greatest and least finite values. */
} kiln_nan_to_num_options;

/* A copy with NaN and the infinities replaced; in each part, if it is complex. */
KILN_API kiln_array *kiln_nan_to_num(kiln_array *x);
KILN_API kiln_array *kiln_nan_to_num_ex(kiln_array *x, const kiln_nan_to_num_options *options);

#endif
