/* Sorting and searching. The order is NumPy's: NaN is greatest, -0 equals +0, and complex numbers go by their
 * real parts, then their imaginary parts, with those that have a NaN last. */
#ifndef KILN_SORTING_H
#define KILN_SORTING_H

#include "types.h"

typedef struct {
    size_t size;     /* sizeof(kiln_sort_options) */
    bool descending; /* Greatest first, so NaN leads. */
} kiln_sort_options;

/* Equal elements keep their order, also when descending. Positions are KILN_I64. */
KILN_API kiln_array *kiln_sort(kiln_array *x, int axis);
KILN_API kiln_array *kiln_sort_ex(kiln_array *x, int axis, const kiln_sort_options *options);
KILN_API kiln_array *kiln_argsort(kiln_array *x, int axis);
KILN_API kiln_array *kiln_argsort_ex(kiln_array *x, int axis, const kiln_sort_options *options);

typedef struct {
    size_t size;   /* sizeof(kiln_topk_options) */
    bool smallest; /* The k least instead, least first. */
} kiln_topk_options;

/* The k greatest elements along an axis, greatest first, and their positions; of equal ones, the earliest.
 * Either pointer may be NULL. After a failure the arrays carry the error. */
KILN_API kiln_status kiln_topk(kiln_array *x, int64_t k, int axis, kiln_array **values, kiln_array **indices);
KILN_API kiln_status kiln_topk_ex(kiln_array *x, int64_t k, int axis, const kiln_topk_options *options,
                                  kiln_array **values, kiln_array **indices);

typedef struct {
    size_t size;        /* sizeof(kiln_searchsorted_options) */
    bool right;         /* The place after equal elements, not the one before them. */
    kiln_array *sorter; /* Positions that sort the array, if it is not sorted; else NULL. */
} kiln_searchsorted_options;

/* Where each of `values`, an array or a number, would go in an ascending 1-D array. */
KILN_API kiln_array *kiln_searchsorted(kiln_array *sorted, kiln_arg values);
KILN_API kiln_array *kiln_searchsorted_ex(kiln_array *sorted, kiln_arg values,
                                          const kiln_searchsorted_options *options);
#define kiln_searchsorted(sorted, values) kiln_searchsorted(sorted, KILN_ARG(values))
#define kiln_searchsorted_ex(sorted, values, ...) kiln_searchsorted_ex(sorted, KILN_ARG(values), __VA_ARGS__)

typedef struct {
    size_t size; /* sizeof(kiln_isin_options) */
    bool invert;
} kiln_isin_options;

/* Whether each of `elements` equals one of `set`, which has any shape. Either may be a number. */
KILN_API kiln_array *kiln_isin(kiln_arg elements, kiln_arg set);
KILN_API kiln_array *kiln_isin_ex(kiln_arg elements, kiln_arg set, const kiln_isin_options *options);
#define kiln_isin(elements, set) kiln_isin(KILN_ARG(elements), KILN_ARG(set))
#define kiln_isin_ex(elements, set, ...) kiln_isin_ex(KILN_ARG(elements), KILN_ARG(set), __VA_ARGS__)

#endif
