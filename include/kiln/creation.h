/* New arrays on the current device. None takes memory until it is evaluated. */
#ifndef KILN_CREATION_H
#define KILN_CREATION_H

#include "types.h"

KILN_API kiln_array *kiln_zeros(kiln_shape shape, kiln_dtype dtype);
KILN_API kiln_array *kiln_ones(kiln_shape shape, kiln_dtype dtype);
KILN_API kiln_array *kiln_empty(kiln_shape shape, kiln_dtype dtype);
KILN_API kiln_array *kiln_full(kiln_shape shape, kiln_arg value, kiln_dtype dtype);
#define kiln_full(shape, value, dtype) kiln_full(shape, KILN_ARG(value), dtype)

KILN_API kiln_array *kiln_arange(kiln_arg start, kiln_arg stop, kiln_arg step, kiln_dtype dtype);
#define kiln_arange(start, stop, step, dtype) \
    kiln_arange(KILN_ARG(start), KILN_ARG(stop), KILN_ARG(step), dtype)

/* A number, nested tuples of numbers and arrays, or an array, which is shared unless its type changes. */
KILN_API kiln_array *kiln_asarray(kiln_arg value, kiln_dtype dtype);
#define kiln_asarray(value, dtype) kiln_asarray(KILN_ARG(value), dtype)

/* Each gives an array of its own: a write to it does not reach `x`. */
KILN_API kiln_array *kiln_astype(kiln_array *x, kiln_dtype dtype);
KILN_API kiln_array *kiln_copy(kiln_array *x);

#endif
