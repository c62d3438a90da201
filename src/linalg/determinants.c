/* Determinants, from the diagonal of U. The operations take a matrix that has been scaled, and the power
 * of two by which that has divided its determinant. */
#include "array/reductions.h"
#include "linalg/solvers.h"

#include <float.h>
#include <math.h>

enum { MATRIX, PACKED, PIVOTS, EXPONENTS, INPUT_COUNT };

static lu_factors factors_in(const application *applied) {
    return (lu_factors){applied->inputs[PACKED], applied->inputs[PIVOTS]};
}

static node *product_along_last(node *x) {
    return x ? reduce_with(IR_MULTIPLY, x, (reduced_axes){1u << (rank_of(x) - 1), false}) : NULL;
}

/* Each exchange of rows changes the sign. */
static node *terms_of(const application *applied) {
    lu_factors factors = factors_in(applied);
    node *diagonal = main_diagonal(factors.packed);
    node *stays = equal(node_cast(factors.pivots, KILN_I64), node_iota(rows_of(factors.packed), 0, 1));
    return node_select(stays, diagonal, negative(diagonal));
}

/* Adding zero turns -0 into 0. */
static node *sign_of_product(node *terms) {
    return add(product_along_last(sign_of(terms)), constant_like(terms, 0));
}

static node *logarithm_of_product(node *terms, node *exponents) {
    return add(sum_along_last(elementary(IR_LOG, absolute(terms))),
               multiply(exponents, constant_like(exponents, M_LN2)));
}

/* Whether the terms, in whatever order, never multiply to a subnormal number, which would lose digits. */
static node *stays_normal(node *terms) {
    node *sizes = absolute(terms);
    node *least = product_along_last(node_binary(IR_MINIMUM, sizes, constant_like(sizes, 1)));
    if (!least) return NULL;
    return node_binary(IR_LESS_EQUAL, constant_like(least, least->dtype == KILN_F32 ? FLT_MIN : DBL_MIN),
                       least);
}

/* The plain product is exact for small integers, but may leave the range on its way. */
static kiln_status run_determinant(application *applied) {
    node *terms = terms_of(applied), *exponents = applied->inputs[EXPONENTS];
    node *product = times_power_of_two(product_along_last(terms), exponents);
    node *by_logarithm = scale_parts(IR_MULTIPLY, sign_of_product(terms),
                                     elementary(IR_EXP, logarithm_of_product(terms, exponents)));
    node *is_sound = node_binary(IR_AND, is_finite(product), stays_normal(terms));
    applied->outputs[0] = node_select(is_sound, product, by_logarithm);
    return KILN_OK;
}

static kiln_status run_logarithm(application *applied) {
    node *terms = terms_of(applied);
    applied->outputs[0] = sign_of_product(terms);
    applied->outputs[1] = logarithm_of_product(terms, applied->inputs[EXPONENTS]);
    return KILN_OK;
}

static node *inverse_adjoint(node *a, lu_factors factors) {
    return solve_factored(a, factors, identity_like(a, rows_of(a), rows_of(a)), true);
}

static node *per_matrix(node *numbers) { return as_columns(as_columns(numbers)); }
static node *inner_product(node *x, node *y) {
    return sum_along_last(sum_along_last(multiply(conjugate(x), y)));
}

static node *determinant_of_factored(node *a, lu_factors factors, node *exponents);

/* Infinite if all are 0. */
static node *least_other_than_zero(node *sizes) {
    node *others = node_select(node_cast(sizes, KILN_BOOL), sizes, constant_like(sizes, INFINITY));
    return others ? reduce_with(IR_MINIMUM, others, (reduced_axes){1u << (rank_of(others) - 1), false})
                  : NULL;
}

/* The gradient is the conjugate of the cofactors. They are smooth even where A is singular, so moving a zero
 * pivot by a rounding error of the smallest other changes them by no more than one. Their own derivative is a
 * difference of terms that grow as the pivot shrinks, so for that it moves further. */
static node *gradient_of_determinant(const application *applied) {
    node *a = applied->inputs[MATRIX];
    lu_factors factors = factors_in(applied);
    if (a->size == 0) return a;
    node *packed = factors.packed;
    node *size = reduce_with(IR_MAXIMUM, absolute(upper_part(packed, 0)),
                             (reduced_axes){3u << (rank_of(a) - 2), true});
    if (!is_differentiated(a))
        size =
            node_binary(IR_MINIMUM, size, per_matrix(least_other_than_zero(absolute(main_diagonal(packed)))));
    double rounding = epsilon_of(a);
    node *epsilon = constant_like(size, is_differentiated(a) ? sqrt(rounding) : rounding);
    node *nudge = node_select(node_cast(size, KILN_BOOL), multiply(size, epsilon), epsilon);
    factors.packed =
        with_diagonal(packed, node_select(node_cast(packed, KILN_BOOL), packed, node_cast(nudge, a->dtype)));
    /* The nudge's power of two moves from the determinant to the inverse, or either could leave the range. */
    node *is_regular = product_along_last(node_cast(main_diagonal(packed), KILN_BOOL));
    node *moved = sum_of_exponents(nudge);
    if (!(moved = node_select(is_regular, constant_like(moved, 0), moved))) return NULL;
    node *value = determinant_of_factored(a, factors, subtract(applied->inputs[EXPONENTS], moved));
    node *sides = times_power_of_two(identity_like(a, rows_of(a), rows_of(a)), per_matrix(moved));
    node *cofactors = multiply(per_matrix(conjugate(value)), solve_factored(a, factors, sides, true));
    if (is_differentiated(a) || rows_of(a) == 1) return cofactors;
    /* A matrix of zeros has no scale beside which its nudge is small. */
    return node_select(node_cast(size, KILN_BOOL), cofactors, constant_like(cofactors, 0));
}

static kiln_status forward_determinant(const application *applied, node *const *tangents, node **results) {
    if (!tangents[MATRIX]) return KILN_OK;
    return accumulate(results, inner_product(gradient_of_determinant(applied), tangents[MATRIX]));
}

static kiln_status reverse_determinant(const application *applied, node *const *cotangents,
                                       const bool *is_wanted, node **results) {
    if (!is_wanted[MATRIX]) return KILN_OK;
    return accumulate(&results[MATRIX],
                      multiply(per_matrix(cotangents[0]), gradient_of_determinant(applied)));
}

static kiln_status forward_logarithm(const application *applied, node *const *tangents, node **results) {
    node *a = applied->inputs[MATRIX];
    if (!tangents[MATRIX]) return KILN_OK;
    node *trace = inner_product(inverse_adjoint(a, factors_in(applied)), tangents[MATRIX]);
    if (is_kind(a->dtype, KIND_COMPLEX))
        TRY(accumulate(&results[0], multiply(times_i(imaginary_part(trace)), applied->outputs[0])));
    return accumulate(&results[1], real_part(trace));
}

static kiln_status reverse_logarithm(const application *applied, node *const *cotangents,
                                     const bool *is_wanted, node **results) {
    node *a = applied->inputs[MATRIX], *weight = NULL;
    if (cotangents[1]) TRY(accumulate(&weight, node_cast(cotangents[1], a->dtype)));
    if (cotangents[0] && is_kind(a->dtype, KIND_COMPLEX))
        TRY(accumulate(&weight,
                       times_i(imaginary_part(multiply(conjugate(applied->outputs[0]), cotangents[0])))));
    if (!weight || !is_wanted[MATRIX]) return KILN_OK;
    return accumulate(&results[MATRIX],
                      multiply(per_matrix(weight), inverse_adjoint(a, factors_in(applied))));
}

static node *determinant_of_factored(node *a, lu_factors factors, node *exponents) {
    static const operation kind = {"linalg.det", .run = run_determinant, forward_determinant,
                                   reverse_determinant};
    return result_of_operation(&(application){&kind, .input_count = INPUT_COUNT, .output_count = 1,
                                              .inputs = {a, factors.packed, factors.pivots, exponents}});
}

/* Replaces `a` by what it factorises. */
static kiln_status factor_in_range(node **a, lu_factors *factors, node **exponents) {
    equilibrated scaled = equilibrate(*a);
    TRY(factor_lu_as_constant(*a = scaled.matrices, factors));
    *exponents = add(sum_of_exponents(scaled.of_rows), sum_of_exponents(scaled.of_columns));
    return *exponents ? KILN_OK : last_status();
}

node *determinant(node *a) {
    lu_factors factors;
    node *exponents;
    return factor_in_range(&a, &factors, &exponents) == KILN_OK
               ? determinant_of_factored(a, factors, exponents)
               : NULL;
}

kiln_status log_determinant(node *a, node **sign, node **logarithm) {
    static const operation kind = {"linalg.slogdet", .run = run_logarithm, forward_logarithm,
                                   reverse_logarithm};
    lu_factors factors;
    node *exponents;
    TRY(factor_in_range(&a, &factors, &exponents));
    application applied = {&kind, .input_count = INPUT_COUNT, .output_count = 2,
                           .inputs = {a, factors.packed, factors.pivots, exponents}};
    TRY(apply_operation(&applied));
    *sign = applied.outputs[0];
    *logarithm = applied.outputs[1];
    return KILN_OK;
}
