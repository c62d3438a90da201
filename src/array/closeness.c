#include "kiln/closeness.h"

#include "array/arguments.h"
#include "array/comparisons.h"
#include "array/formulas.h"
#include "array/reductions.h"

static node *or_both_nan(node *verdict, node *x, node *y) {
    return node_binary(IR_OR, verdict, node_binary(IR_AND, is_nan(x), is_nan(y)));
}

static node *all_of(node *verdicts) {
    return verdicts
               ? reduce_with(IR_MULTIPLY, verdicts, (reduced_axes){.axes = (1u << rank_of(verdicts)) - 1})
               : NULL;
}

static node *read_tolerance(kiln_arg given, double fallback, kiln_dtype dtype) {
    if (given.kind == KILN_ARG_NONE) return node_real(dtype, fallback);
    return require_kind(dtype_of_operand(given), KINDS_ORDERED) ? NULL : read_operand(given, dtype);
}

static node *is_close(kiln_arg x1, kiln_arg x2, const kiln_closeness_options *given) {
    kiln_closeness_options options;
    kiln_dtype dtype = common_dtype(2, (kiln_arg[]){x1, x2});
    if (dtype == KILN_DEFAULT_DTYPE || copy_options(given, &options, sizeof options)) return NULL;
    /* As in NumPy, an array of integers that is measured against becomes f64. */
    if (is_kind(dtype, KINDS_EXACT) || (!is_number(x2) && is_kind(dtype_of_operand(x2), KINDS_EXACT)))
        dtype = promote(dtype, KILN_F64);
    node *x = read_operand(x1, dtype), *y = read_operand(x2, dtype), *distance = absolute(subtract(x, y));
    node *tolerance = add(read_tolerance(options.atol, 1e-8, real_dtype(dtype)),
                          multiply(read_tolerance(options.rtol, 1e-5, real_dtype(dtype)), absolute(y)));
    node *is_within = node_binary(IR_AND, node_binary(IR_LESS_EQUAL, distance, tolerance), is_finite(y));
    node *verdict = node_binary(IR_OR, is_within, equal(x, y));
    return options.equal_nan ? or_both_nan(verdict, x, y) : verdict;
}

kiln_array *(kiln_isclose_ex)(kiln_arg x1, kiln_arg x2, const kiln_closeness_options *options) {
    PUBLIC_CALL_NAMED("kiln_isclose");
    return publish(is_close(x1, x2, options));
}

kiln_array *(kiln_isclose)(kiln_arg x1, kiln_arg x2) { return (kiln_isclose_ex)(x1, x2, NULL); }

kiln_array *(kiln_allclose_ex)(kiln_arg x1, kiln_arg x2, const kiln_closeness_options *options) {
    PUBLIC_CALL_NAMED("kiln_allclose");
    return publish(all_of(is_close(x1, x2, options)));
}

kiln_array *(kiln_allclose)(kiln_arg x1, kiln_arg x2) { return (kiln_allclose_ex)(x1, x2, NULL); }

kiln_array *kiln_array_equal_ex(kiln_array *x1, kiln_array *x2, const kiln_array_equal_options *given) {
    PUBLIC_CALL_NAMED("kiln_array_equal");
    kiln_array_equal_options options;
    node *x = read_array(x1), *y = read_array(x2);
    if (!x || !y || copy_options(given, &options, sizeof options)) return publish(NULL);
    if (!same_shape(shape_of(x), shape_of(y))) return publish(node_on(node_literal(KILN_BOOL, 0), x->owner));
    node *verdicts = compare_operands(IR_EQUAL, kiln_array_arg(x1), kiln_array_arg(x2));
    return publish(all_of(options.equal_nan ? or_both_nan(verdicts, x, y) : verdicts));
}

kiln_array *kiln_array_equal(kiln_array *x1, kiln_array *x2) { return kiln_array_equal_ex(x1, x2, NULL); }
