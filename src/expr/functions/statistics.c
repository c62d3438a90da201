#include "base/error.h"
#include "expr/registry.h"

static kiln_arg cov(function_call *call) {
    kiln_covariance_options options = {.size = sizeof options,
                                       .y = optional_array_at(call, 1),
                                       .columns_are_variables = !flag_at(call, 2),
                                       .correction = is_given(call, 4) ? KILN_ARG(real_at(call, 4))
                                                                       : KILN_ARG(!flag_at(call, 3)),
                                       .fweights = optional_array_at(call, 5),
                                       .aweights = optional_array_at(call, 6),
                                       .dtype = dtype_at(call, 7)};
    return kiln_array_arg(kiln_cov_ex(array_at(call, 0), &options));
}

static kiln_arg corrcoef(function_call *call) {
    kiln_covariance_options options = {.size = sizeof options,
                                       .y = optional_array_at(call, 1),
                                       .columns_are_variables = !flag_at(call, 2),
                                       .dtype = dtype_at(call, 3)};
    return kiln_array_arg(kiln_corrcoef_ex(array_at(call, 0), &options));
}

static kiln_arg bincount(function_call *call) {
    kiln_bincount_options options = {sizeof options, optional_array_at(call, 1), integer_at(call, 2)};
    return kiln_array_arg(kiln_bincount_ex(array_at(call, 0), &options));
}

/* An end may be a 0-d array, as in range=(0, x.max()). */
static kiln_arg end_of_range(function_call *call, int position, int which) {
    kiln_arg range = call->args[position];
    if (!is_given(call, position)) return range;
    if (range.kind != KILN_ARG_TUPLE || range.count != 2)
        require(call, fail(KILN_ERROR_VALUE, "histogram: 'range' is not a pair", "Write it as (low, high)."));
    kiln_arg end = range.as.items[which];
    return end.kind == KILN_ARG_ARRAY ? kiln_real_arg(to_real(call, position, end)) : end;
}

static kiln_arg histogram(function_call *call) {
    kiln_histogram_options options = {.size = sizeof options,
                                      .low = end_of_range(call, 2, 0),
                                      .high = end_of_range(call, 2, 1),
                                      .density = is_given(call, 3) && flag_at(call, 3),
                                      .weights = optional_array_at(call, 4)};
    kiln_array *counts, *edges;
    require(call, kiln_histogram_ex(array_at(call, 0), operand_at(call, 1), &options, &counts, &edges));
    return tuple_of(call, (kiln_arg[]){kiln_array_arg(counts), kiln_array_arg(edges)}, 2);
}

static kiln_arg diff(function_call *call) {
    kiln_diff_options options = {sizeof options, optional_operand_at(call, 3), optional_operand_at(call, 4)};
    return kiln_array_arg(kiln_diff_ex(array_at(call, 0), axis_at(call, 2), integer_at(call, 1), &options));
}

static kiln_arg interp(function_call *call) {
    kiln_interp_options options = {sizeof options, optional_operand_at(call, 3), optional_operand_at(call, 4),
                                   is_given(call, 5) ? KILN_ARG(real_at(call, 5)) : none_value()};
    return kiln_array_arg(
        kiln_interp_ex(operand_at(call, 0), array_at(call, 1), array_at(call, 2), &options));
}

static kiln_arg nan_to_num(function_call *call) {
    kiln_nan_to_num_options options = {sizeof options, operand_at(call, 1), optional_operand_at(call, 2),
                                       optional_operand_at(call, 3)};
    return kiln_array_arg(kiln_nan_to_num_ex(array_at(call, 0), &options));
}

static kiln_closeness_options tolerances(function_call *call) {
    return (kiln_closeness_options){sizeof(kiln_closeness_options), operand_at(call, 2), operand_at(call, 3),
                                    flag_at(call, 4)};
}

static kiln_arg isclose(function_call *call) {
    kiln_closeness_options options = tolerances(call);
    return kiln_array_arg(kiln_isclose_ex(operand_at(call, 0), operand_at(call, 1), &options));
}

static kiln_arg allclose(function_call *call) {
    kiln_closeness_options options = tolerances(call);
    return kiln_array_arg(kiln_allclose_ex(operand_at(call, 0), operand_at(call, 1), &options));
}

static kiln_arg array_equal(function_call *call) {
    kiln_array_equal_options options = {sizeof options, flag_at(call, 2)};
    return kiln_array_arg(kiln_array_equal_ex(array_at(call, 0), array_at(call, 1), &options));
}

/* clang-format off */
#define ROW(name, signature, summary) {{#name, "", signature, summary}, name, {0}}
/* clang-format on */
#define WITH_TOLERANCES "a, b, rtol=1e-05, atol=1e-08, equal_nan=False"

static const function_row rows[] = {
    ROW(allclose, WITH_TOLERANCES, "Whether isclose holds everywhere."),
    ROW(array_equal, "a1, a2, equal_nan=False", "Whether the shapes and all the elements are equal."),
    ROW(bincount, "x, /, weights=None, minlength=0", "How often each of 0, 1, 2, ... occurs."),
    ROW(corrcoef, "x, y=None, rowvar=True, *, dtype=None", "The matrix of Pearson's correlations."),
    ROW(cov, "m, y=None, rowvar=True, bias=False, ddof=None, fweights=None, aweights=None, *, dtype=None",
        "The matrix of covariances."),
    ROW(diff, "x, /, n=1, axis=-1, prepend=None, append=None",
        "Each element less the one before it, n times."),
    ROW(histogram, "a, bins=10, range=None, density=None, weights=None",
        "How many elements fall in each bin, and the edges of the bins."),
    ROW(interp, "x, xp, fp, left=None, right=None, period=None",
        "The broken line through the points (xp, fp), at x."),
    ROW(isclose, WITH_TOLERANCES, "abs(a - b) <= atol + rtol * abs(b)."),
    ROW(nan_to_num, "x, *, nan=0.0, posinf=None, neginf=None", "x with NaN and the infinities replaced."),
};
DEFINE_FAMILY(statistics, rows);
