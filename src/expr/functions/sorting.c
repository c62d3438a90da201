#include "base/error.h"
#include "expr/registry.h"

#include <string.h>

/* Every sort is stable, so `stable` needs no attention. An axis of None sorts the flattened array. */
static kiln_arg sort_with(function_call *call,
                          kiln_array *(*sort)(kiln_array *, int, const kiln_sort_options *)) {
    kiln_sort_options options = {sizeof options, flag_at(call, 2)};
    kiln_array *x = array_at(call, 0);
    if (is_given(call, 1)) return kiln_array_arg(sort(x, axis_at(call, 1), &options));
    return kiln_array_arg(sort(kiln_reshape(x, KILN_SHAPE(-1)), 0, &options));
}

static kiln_arg sort(function_call *call) { return sort_with(call, kiln_sort_ex); }

static kiln_arg sort_in_place(function_call *call) {
    kiln_sort_options options = {sizeof options, flag_at(call, 2)};
    kiln_array *x = array_at(call, 0);
    require(call, kiln_assign(x, kiln_sort_ex(x, axis_at(call, 1), &options)));
    return none_value();
}

static kiln_arg argsort(function_call *call) { return sort_with(call, kiln_argsort_ex); }

/* The results are in order whatever `sorted` says. */
static kiln_arg topk(function_call *call) {
    kiln_topk_options options = {sizeof options, !flag_at(call, 3)};
    kiln_array *results[2];
    require(call, kiln_topk_ex(array_at(call, 0), integer_at(call, 1), axis_at(call, 2), &options,
                               &results[0], &results[1]));
    return tuple_of_arrays(call, results, 2);
}

static kiln_arg unique_all(function_call *call) {
    kiln_array *results[4];
    require(call, kiln_unique_all(array_at(call, 0), &results[0], &results[1], &results[2], &results[3]));
    return tuple_of_arrays(call, results, 4);
}

static kiln_arg unique_pair(function_call *call,
                            kiln_status (*unique)(kiln_array *, kiln_array **, kiln_array **)) {
    kiln_array *results[2];
    require(call, unique(array_at(call, 0), &results[0], &results[1]));
    return tuple_of_arrays(call, results, 2);
}

static kiln_arg unique_counts(function_call *call) { return unique_pair(call, kiln_unique_counts); }

static kiln_arg unique_inverse(function_call *call) { return unique_pair(call, kiln_unique_inverse); }

static kiln_arg searchsorted(function_call *call) {
    const char *side = text_at(call, 2);
    kiln_searchsorted_options options = {sizeof options, !strcmp(side, "right"), optional_array_at(call, 3)};
    if (!options.right && strcmp(side, "left") != 0)
        require(call, fail(KILN_ERROR_VALUE, cause("searchsorted: there is no side named \"%.64s\"", side),
                           "Use \"left\" or \"right\"."));
    return kiln_array_arg(kiln_searchsorted_ex(array_at(call, 0), operand_at(call, 1), &options));
}

static kiln_arg isin(function_call *call) {
    kiln_isin_options options = {sizeof options, flag_at(call, 2)};
    return kiln_array_arg(kiln_isin_ex(operand_at(call, 0), operand_at(call, 1), &options));
}

static kiln_arg median(function_call *call) {
    return kiln_array_arg(call->function.of_axes(array_at(call, 0), reduced_axes_at(call, 1, 2)));
}

static kiln_arg quantile_with(function_call *call, kiln_array *(*quantile)(kiln_array *, kiln_arg, kiln_axes,
                                                                           const kiln_quantile_options *)) {
    kiln_quantile_options options = {sizeof options, text_at(call, 3)};
    return kiln_array_arg(
        quantile(array_at(call, 0), operand_at(call, 1), reduced_axes_at(call, 2, 4), &options));
}

static kiln_arg quantile(function_call *call) { return quantile_with(call, kiln_quantile_ex); }

static kiln_arg nanquantile(function_call *call) { return quantile_with(call, kiln_nanquantile_ex); }

#define SORT "x, /, axis=-1, *, descending=False, stable=True"
#define MEDIAN "x, /, axis=None, *, keepdims=False"
#define QUANTILE "x, /, q, axis=None, *, method='linear', keepdims=False"

static const function_row rows[] = {
    {{"argsort", "", SORT, "The positions that sort the array; equal elements keep their order."},
     argsort,
     {0}},
    {{"isin", "", "x1, x2, /, *, invert=False", "Whether each element of x1 is among those of x2."},
     isin,
     {0}},
    {{"median", "", MEDIAN, "The median, or NaN if there is one."}, median, {.of_axes = kiln_median}},
    {{"nanmedian", "", MEDIAN, "The median of what is not NaN."}, median, {.of_axes = kiln_nanmedian}},
    {{"nanquantile", "", QUANTILE, "Quantiles of what is not NaN."}, nanquantile, {0}},
    {{"quantile", "", QUANTILE, "Quantiles, for q from 0 to 1, or NaN if there is one."}, quantile, {0}},
    {{"searchsorted", "", "x1, x2, /, side='left', sorter=None",
      "Where each element of x2 would go in the sorted x1."},
     searchsorted,
     {0}},
    {{"sort", "", SORT, "A sorted copy, in which NaN is greatest."}, sort, {0}},
    {{".sort", "", SORT, "Sorts in place."}, sort_in_place, {0}},
    {{"topk", "", "x, /, k, axis=-1, *, largest=True, sorted=True",
      "The k greatest or least elements, in order, and their positions."},
     topk,
     {0}},
    {{"unique_all", "", "x, /",
      "The distinct elements, their first positions, the inverse and their counts."},
     unique_all,
     {0}},
    {{"unique_counts", "", "x, /", "The distinct elements and how often each occurs."}, unique_counts, {0}},
    {{"unique_inverse", "", "x, /", "The distinct elements, and which of them each element is."},
     unique_inverse,
     {0}},
    {{"unique_values", "", "x, /", "The distinct elements in order; each NaN is distinct."},
     call_of_array,
     {.of_array = kiln_unique_values}},
};
DEFINE_FAMILY(sorting, rows);
