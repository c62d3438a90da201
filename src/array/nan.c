/* Skipping NaN and replacing it. The variances that skip it are in moments.c. */
#include "kiln/nan.h"

#include "array/arguments.h"
#include "array/formulas.h"
#include "array/moments.h"

#include <float.h>
#include <math.h>

static bool may_be_nan(const node *x) { return x && is_kind(x->dtype, KINDS_FLOATING); }

static node *replace_nan(node *x, double replacement) {
    return may_be_nan(x) ? node_select(is_nan(x), constant_like(x, replacement), x) : x;
}

static node *total(ir_op op, node *x, reduced_axes over, kiln_dtype dtype) {
    if (resolve_dtype(&dtype, total_dtype(x->dtype))) return NULL;
    return reduce_with(op, node_cast(replace_nan(x, op == IR_MULTIPLY), dtype), over);
}

static node *mean(node *x, reduced_axes over, kiln_dtype dtype) {
    if (resolve_dtype(&dtype, may_be_nan(x) ? x->dtype : KILN_F64) || require_kind(dtype, KINDS_FLOATING))
        return NULL;
    return mean_where(node_cast(x, dtype), may_be_nan(x) ? logical_not(is_nan(x)) : NULL, over);
}

#define TYPED_REDUCTION(name, formula)                                                                 \
    kiln_array *kiln_##name##_ex(kiln_array *x, kiln_axes axes, const kiln_reduction_options *given) { \
        PUBLIC_CALL_NAMED("kiln_" #name);                                                              \
        kiln_reduction_options options;                                                                \
        reduced_axes over;                                                                             \
        node *value = read_for_reduction(x, &axes, &over);                                             \
        return publish(value && !copy_options(given, &options, sizeof options) ? (formula) : NULL);    \
    }                                                                                                  \
    kiln_array *kiln_##name(kiln_array *x, kiln_axes axes) { return kiln_##name##_ex(x, axes, NULL); }
TYPED_REDUCTION(nansum, total(IR_ADD, value, over, options.dtype))
TYPED_REDUCTION(nanprod, total(IR_MULTIPLY, value, over, options.dtype))
TYPED_REDUCTION(nanmean, mean(value, over, options.dtype))

static node *extreme(ir_op op, bool gives_position, kiln_array *x, const kiln_axes *axes) {
    static const ir_check has_position = {KILN_ERROR_VALUE,
                                          "nanargmin or nanargmax met a slice in which every element is NaN",
                                          "Leave such slices out, or replace NaN with kiln_nan_to_num."};
    reduced_axes over;
    node *value = read_for_reduction(x, axes, &over);
    node *numbers = replace_nan(value, op == IR_MINIMUM ? INFINITY : -INFINITY);
    node *found = gives_position ? position_of_extreme(op, numbers, over) : reduce_with(op, numbers, over);
    if (!found || !may_be_nan(value)) return found;
    node *has_number = reduce_with(IR_ADD, logical_not(is_nan(value)), over);
    return gives_position ? node_check(found, has_number, &has_position, 0, NULL)
                          : node_select(has_number, found, constant_like(found, NAN));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration, not a product. */
#define EXTREME(name, op, gives_position)                      \
    kiln_array *kiln_##name(kiln_array *x, kiln_axes axes) {   \
        PUBLIC_CALL;                                           \
        return publish(extreme(op, gives_position, x, &axes)); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
EXTREME(nanmin, IR_MINIMUM, false)
EXTREME(nanmax, IR_MAXIMUM, false)
EXTREME(nanargmin, IR_MINIMUM, true)
EXTREME(nanargmax, IR_MAXIMUM, true)

static double greatest_finite(kiln_dtype dtype) {
    return dtype == KILN_F16    ? 65504
           : dtype == KILN_BF16 ? 0x1.fep127
           : dtype == KILN_F32  ? FLT_MAX
                                : DBL_MAX;
}

static node *replace_where(node *condition, kiln_arg given, double fallback, node *x) {
    if (!x) return NULL;
    node *replacement =
        given.kind == KILN_ARG_NONE ? constant_like(x, fallback) : read_operand(given, x->dtype);
    return node_select(condition, node_broadcast(replacement, shape_of(x)), x);
}

static node *make_finite(node *x, const kiln_nan_to_num_options *options) {
    if (!x) return NULL;
    double greatest = greatest_finite(x->dtype);
    node *result = replace_where(is_nan(x), options->nan, 0, x);
    result = replace_where(equal(x, constant_like(x, INFINITY)), options->posinf, greatest, result);
    return replace_where(equal(x, constant_like(x, -INFINITY)), options->neginf, -greatest, result);
}

kiln_array *kiln_nan_to_num_ex(kiln_array *x, const kiln_nan_to_num_options *given) {
    PUBLIC_CALL_NAMED("kiln_nan_to_num");
    kiln_nan_to_num_options options;
    node *value = read_array(x);
    if (!value || copy_options(given, &options, sizeof options)) return publish(NULL);
    if (!is_kind(value->dtype, KIND_COMPLEX))
        return publish(may_be_nan(value) ? make_finite(value, &options) : value);
    return publish(
        node_pair(make_finite(node_part(value, 0), &options), make_finite(node_part(value, 1), &options)));
}

kiln_array *kiln_nan_to_num(kiln_array *x) { return kiln_nan_to_num_ex(x, NULL); }
