#include "expr/registry.h"

static kiln_axes reduced_axes(function_call *call, int keepdims_position) {
    kiln_axes axes = axes_at(call, 1);
    axes.keep = flag_at(call, keepdims_position);
    return axes;
}

static kiln_arg plain(function_call *call) {
    return kiln_array_arg(call->function.of_axes(array_at(call, 0), reduced_axes(call, 2)));
}

static kiln_arg typed(function_call *call) {
    kiln_reduction_options options = {sizeof options, dtype_at(call, 2)};
    return kiln_array_arg(
        call->function.of_axes_and_options(array_at(call, 0), reduced_axes(call, 3), &options));
}

/* clang-format off */
#define PLAIN(name, aliases, summary) \
    {{#name, aliases, "x, /, axis=None, *, keepdims=False", summary}, plain, {.of_axes = kiln_##name}}
#define TYPED(name, aliases, summary)                                              \
    {{#name, aliases, "x, /, axis=None, dtype=None, *, keepdims=False", summary}, \
     typed, {.of_axes_and_options = kiln_##name##_ex}}
/* clang-format on */

static const function_row rows[] = {
    PLAIN(all, "", "Whether every element is nonzero."),
    PLAIN(any, "", "Whether some element is nonzero."),
    PLAIN(argmax, "", "The position of the first greatest element, or of the first NaN."),
    PLAIN(argmin, "", "The position of the first least element, or of the first NaN."),
    PLAIN(max, "amax", "The greatest element, or NaN if there is one."),
    PLAIN(min, "amin", "The least element, or NaN if there is one."),
    TYPED(mean, "", "The arithmetic mean."),
    TYPED(prod, "", "The product."),
    TYPED(sum, "", "The sum."),
};
DEFINE_FAMILY(reductions, rows);
