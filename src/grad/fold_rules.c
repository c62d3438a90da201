/* The rules of reductions and scans. Those of products never divide, so they hold where factors are zero. */
#include "grad/rules.h"

#include "array/formulas.h"
#include "array/reductions.h"
#include "routines/scan.h"
#include "routines/sort.h"
#include "schedule/evaluate.h"

#include <string.h>

typedef enum { FOLD_SUM, FOLD_PRODUCT, FOLD_EXTREME, FOLD_UNKNOWN } fold_kind;

static fold_kind kind_of_fold(const application *applied) {
    const reduction *how = applied->settings;
    if (how->op == IR_ADD) return FOLD_SUM;
    if (how->op == IR_MINIMUM || how->op == IR_MAXIMUM) return FOLD_EXTREME;
    if (how->op == IR_MULTIPLY || (how->function && !strcmp(stem_of(how->function).text, "complex_multiply")))
        return FOLD_PRODUCT;
    if (how->function)
        refuse_function(how->function);
    else
        refuse_to_differentiate("a fold with this op");
    return FOLD_UNKNOWN;
}

static axis_set axes_of(const application *applied) { return ((const reduction *)applied->settings)->axes; }

static void keep_for_fold(const application *applied, const bool *is_wanted, bool *keeps_input,
                          bool *keeps_output) {
    (void)is_wanted;
    fold_kind kind = kind_of_fold(applied);
    *keeps_input = kind != FOLD_SUM;
    *keeps_output = kind == FOLD_EXTREME || (kind == FOLD_PRODUCT && applied->kind == &scan_rules);
}

/* ---- Along an axis ---- */

static node *flipped(node *x, int axis) {
    return x ? node_slice(x, axis, extent_of(x, axis) - 1, extent_of(x, axis), -1) : NULL;
}

/* Moved `distance` places along the axis, with `fill` in those that are left empty. */
static node *delayed(node *x, int axis, int64_t distance, double fill) {
    if (!x) return NULL;
    int64_t count = extent_of(x, axis) - distance;
    layout region = dense_layout(shape_of(x));
    slice_axis(&region, axis, distance, count, 1);
    node *filled = node_broadcast(node_on(constant_like(x, fill), x->owner), shape_of(x));
    return node_overlay(filled, &region, node_slice(x, axis, 0, count, 1));
}

static node *product_of_earlier(node *x, int axis) {
    return delayed(scan_along(IR_MULTIPLY, x, axis), axis, 1, 1);
}

/* Where an extreme came from. A NaN is the extreme of anything that it is among. */
static node *gives_extreme(node *x, node *extreme) {
    return node_binary(IR_OR, equal(x, extreme), is_nan(x));
}

/* ---- Reductions ---- */

static node *with_reduced_axes(node *reduced, const application *applied) {
    kiln_shape shape = *shape_of(applied->inputs[0]);
    for (int axis = 0; axis < shape.rank; axis++)
        if (axes_of(applied) >> axis & 1) shape.extents[axis] = 1;
    return node_reshape(reduced, &shape);
}

/* For each element, the product of the others that it is reduced with. */
static node *product_of_others(node *x, axis_set axes) {
    int order[KILN_MAX_RANK], inverse[KILN_MAX_RANK], placed = 0;
    for (unsigned is_reduced = 0; is_reduced < 2; is_reduced++)
        for (int axis = 0; axis < rank_of(x); axis++)
            if ((axes >> axis & 1) == is_reduced) order[inverse[axis] = placed++] = axis;
    int64_t length = count_reduced(x, (reduced_axes){.axes = axes});
    node *moved = node_permute(x, order), *rows = node_reshape(moved, &KILN_SHAPE(x->size / length, length));
    node *others = multiply(product_of_earlier(rows, 1), flipped(product_of_earlier(flipped(rows, 1), 1), 1));
    return others ? node_permute(node_reshape(others, shape_of(moved)), inverse) : NULL;
}

static node *sum_over(node *x, const application *applied) {
    return reduce_with(IR_ADD, x, (reduced_axes){axes_of(applied), .keep = true});
}

/* Equal extremes share the change. */
static node *share_among_extremes(node *change, const application *applied) {
    node *is_chosen = gives_extreme(applied->inputs[0], with_reduced_axes(applied->outputs[0], applied));
    node *count = sum_over(node_cast(is_chosen, applied->inputs[0]->dtype), applied);
    return node_select(is_chosen, divide(change, count), constant_like(change, 0));
}

static kiln_status forward_of_reduce(const application *applied, node *const *tangents, node **result) {
    fold_kind kind = kind_of_fold(applied);
    node *terms = kind == FOLD_UNKNOWN ? NULL : tangents[0];
    if (kind == FOLD_PRODUCT)
        terms = absorbing_multiply(terms, product_of_others(applied->inputs[0], axes_of(applied)));
    if (kind == FOLD_EXTREME) terms = share_among_extremes(terms, applied);
    bool keeps = rank_of(applied->outputs[0]) == rank_of(applied->inputs[0]);
    *result = reduce_with(IR_ADD, terms, (reduced_axes){axes_of(applied), keeps});
    return rule_status();
}

static kiln_status reverse_of_reduce(const application *applied, node *const *cotangent,
                                     const bool *is_wanted, node **results) {
    (void)is_wanted;
    fold_kind kind = kind_of_fold(applied);
    node *spread = with_reduced_axes(*cotangent, applied);
    if (kind == FOLD_PRODUCT)
        spread =
            absorbing_multiply(spread, conjugate(product_of_others(applied->inputs[0], axes_of(applied))));
    results[0] = kind == FOLD_EXTREME ? share_among_extremes(spread, applied) : spread;
    return rule_status();
}

const operation reduce_rules = {"a reduction", .forward = forward_of_reduce, reverse_of_reduce,
                                keep_for_fold};

/* ---- Scans ---- */

static int axis_of_scan(const application *applied) { return __builtin_ctz(axes_of(applied)); }

/* Solves s[i] = factors[i] * s[i - 1] + terms[i], by doubling the distance that each element has seen. */
static node *run_recurrence(node *factors, node *terms, int axis) {
    for (int64_t distance = 1; terms && distance < extent_of(terms, axis); distance *= 2) {
        terms = add(terms, absorbing_multiply(factors, delayed(terms, axis, distance, 0)));
        factors = absorbing_multiply(factors, delayed(factors, axis, distance, 1));
        /* Left pending, each round would double the work of those before it. */
        node_list both = {0};
        bool is_stored = terms && factors && LIST_PUSH(&both, terms) && LIST_PUSH(&both, factors) &&
                         include_derivatives(&both) == KILN_OK && evaluate(both.count, both.items) == KILN_OK;
        free(both.items);
        if (!is_stored) return NULL;
    }
    return terms;
}

/* Of equal extremes, the latest. */
static node *positions_of_extremes(const application *applied, int axis) {
    node *x = applied->inputs[0], *places = node_iota(extent_of(x, axis), axis, rank_of(x));
    return scan_along(IR_MAXIMUM,
                      node_select(gives_extreme(x, applied->outputs[0]), places, constant_like(places, 0)),
                      axis);
}

static kiln_status forward_of_scan(const application *applied, node *const *tangent, node **result) {
    fold_kind kind = kind_of_fold(applied);
    int axis = axis_of_scan(applied);
    if (kind == FOLD_SUM) *result = scan_along(IR_ADD, *tangent, axis);
    if (kind == FOLD_EXTREME) *result = in_order(*tangent, positions_of_extremes(applied, axis), axis);
    if (kind == FOLD_PRODUCT)
        *result = run_recurrence(
            applied->inputs[0], absorbing_multiply(*tangent, delayed(applied->outputs[0], axis, 1, 1)), axis);
    return rule_status();
}

/* Sums the cotangents of each element's own output and those after it, with the factors in between. */
static node *sum_backwards(node *factors, node *cotangent, int axis) {
    node *later_factors = delayed(flipped(factors, axis), axis, 1, 1);
    return flipped(run_recurrence(later_factors, flipped(cotangent, axis), axis), axis);
}

static kiln_status reverse_of_scan(const application *applied, node *const *cotangent, const bool *is_wanted,
                                   node **result) {
    (void)is_wanted;
    fold_kind kind = kind_of_fold(applied);
    int axis = axis_of_scan(applied);
    if (kind == FOLD_SUM) *result = flipped(scan_along(IR_ADD, flipped(*cotangent, axis), axis), axis);
    if (kind == FOLD_PRODUCT)
        *result = absorbing_multiply(sum_backwards(conjugate(applied->inputs[0]), *cotangent, axis),
                                     conjugate(delayed(applied->outputs[0], axis, 1, 1)));
    if (kind == FOLD_EXTREME) {
        /* An extreme lasts for one run of places, so its cotangents are a sum that restarts at each run. */
        node *begins_run = gives_extreme(applied->inputs[0], applied->outputs[0]);
        node *sums = sum_backwards(node_cast(logical_not(begins_run), (*cotangent)->dtype), *cotangent, axis);
        *result = node_select(begins_run, sums, constant_like(sums, 0));
    }
    return rule_status();
}

const operation scan_rules = {"a scan", .forward = forward_of_scan, reverse_of_scan, keep_for_fold};
