/* The rules of nodes whose elements each depend on one element of each operand. */
#include "grad/rules.h"

#include "array/formulas.h"
#include "grad/slopes.h"

/* ---- Ops and functions ---- */

static const slope *find_slope(const application *applied) {
    if (applied->kind == &function_rules) {
        const ir_function *function = *(const ir_function *const *)applied->settings;
        const slope *found = slope_of_function(function);
        if (!found) refuse_function(function);
        return found;
    }
    const slope *found = slope_of_op(*(const ir_op *)applied->settings);
    if (!found) refuse_to_differentiate("a cast of bits");
    return found;
}

static node *scale_change(const slope *by, const application *applied, int which, node *change) {
    node *operands[3] = {0};
    for (int i = 0; i < applied->input_count; i++) operands[i] = applied->inputs[i];
    return by->scale(change, which, operands, applied->outputs[0]);
}

static kiln_status forward_by_slopes(const application *applied, node *const *tangents, node **sum) {
    const slope *found = find_slope(applied);
    for (int i = 0; found && i < applied->input_count; i++) {
        node *term = tangents[i] ? scale_change(found, applied, i, tangents[i]) : NULL;
        if (term) *sum = *sum ? add(*sum, term) : term;
    }
    return rule_status();
}

static kiln_status reverse_by_slopes(const application *applied, node *const *cotangent,
                                     const bool *is_wanted, node **results) {
    const slope *found = find_slope(applied);
    for (int i = 0; found && i < applied->input_count; i++) {
        if (!is_wanted[i]) continue;
        bool conjugates = applied->kind == &function_rules && !found->is_self_adjoint;
        results[i] = conjugates ? conjugate(scale_change(found, applied, i, conjugate(*cotangent)))
                                : scale_change(found, applied, i, *cotangent);
    }
    return rule_status();
}

static void keep_for_slopes(const application *applied, const bool *is_wanted, bool *keeps_input,
                            bool *keeps_output) {
    const slope *found = find_slope(applied);
    unsigned reads = 0;
    for (int i = 0; found && i < applied->input_count; i++)
        if (is_wanted[i]) reads |= found->reads[i];
    for (int i = 0; found && i < applied->input_count; i++) keeps_input[i] = reads >> i & 1;
    *keeps_output = reads & READS_RESULT;
}

const operation apply_rules = {"an elementwise op", .forward = forward_by_slopes, reverse_by_slopes,
                               keep_for_slopes};
const operation function_rules = {"an elementwise function", .forward = forward_by_slopes, reverse_by_slopes,
                                  keep_for_slopes};

/* ---- Complex numbers and their parts ---- */

static kiln_status forward_of_part(const application *applied, node *const *tangent, node **result) {
    *result = node_part(*tangent, *(const int *)applied->settings);
    return rule_status();
}

static kiln_status reverse_of_part(const application *applied, node *const *cotangent, const bool *is_wanted,
                                   node **result) {
    (void)is_wanted;
    node *zero = constant_like(*cotangent, 0);
    *result = *(const int *)applied->settings ? node_pair(zero, *cotangent) : node_pair(*cotangent, zero);
    return rule_status();
}

const operation part_rules = {"a part", .forward = forward_of_part, reverse_of_part, keep_nothing};

static kiln_status forward_of_pair(const application *applied, node *const *tangents, node **result) {
    *result = node_pair(or_zeros(tangents[0], applied->inputs[0]), or_zeros(tangents[1], applied->inputs[1]));
    return rule_status();
}

static kiln_status reverse_of_pair(const application *applied, node *const *cotangent, const bool *is_wanted,
                                   node **results) {
    for (int part = 0; part < applied->input_count; part++)
        if (is_wanted[part]) results[part] = node_part(*cotangent, part);
    return rule_status();
}

const operation pair_rules = {"a complex number", .forward = forward_of_pair, reverse_of_pair, keep_nothing};

/* ---- Checks ---- */

static kiln_status forward_of_check(const application *applied, node *const *tangents, node **result) {
    (void)applied;
    *result = tangents[0];
    return KILN_OK;
}

static kiln_status reverse_of_check(const application *applied, node *const *cotangent, const bool *is_wanted,
                                    node **results) {
    (void)is_wanted;
    return forward_of_check(applied, cotangent, results);
}

const operation check_rules = {"a check", .forward = forward_of_check, reverse_of_check, keep_nothing};
