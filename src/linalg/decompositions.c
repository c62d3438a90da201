/* The public decompositions, and determinants. */
#include "linalg/operands.h"

/* The upper triangle of a Hermitian matrix is the lower one of its adjoint. */
static node *read_hermitian(kiln_array *x, const kiln_hermitian_options *options,
                            kiln_hermitian_options *chosen, kiln_dtype *given) {
    node *a = read_matrices(x, SQUARE_MATRICES, given);
    if (!a || copy_options(options, chosen, sizeof *chosen)) return NULL;
    return chosen->upper ? adjoint(a) : a;
}

kiln_array *kiln_linalg_cholesky_ex(kiln_array *x, const kiln_hermitian_options *options) {
    PUBLIC_CALL_NAMED("kiln_linalg_cholesky");
    kiln_hermitian_options chosen = {0};
    kiln_dtype given;
    node *factor = factor_cholesky(read_hermitian(x, options, &chosen, &given));
    return publish(as_given(chosen.upper ? upper_part(adjoint(factor), 0) : factor, given));
}

kiln_array *kiln_linalg_cholesky(kiln_array *x) { return kiln_linalg_cholesky_ex(x, NULL); }

kiln_status kiln_linalg_eigh_ex(kiln_array *x, const kiln_hermitian_options *options, kiln_array **values,
                                kiln_array **vectors) {
    PUBLIC_CALL_NAMED("kiln_linalg_eigh");
    kiln_hermitian_options chosen;
    kiln_dtype given;
    node *found[2] = {0};
    hermitian_eigensystem(read_hermitian(x, options, &chosen, &given), &found[0], vectors ? &found[1] : NULL);
    return publish_as_given(given, 2, found, (kiln_array * *[]){values, vectors});
}

kiln_status kiln_linalg_eigh(kiln_array *x, kiln_array **values, kiln_array **vectors) {
    return kiln_linalg_eigh_ex(x, NULL, values, vectors);
}

kiln_array *kiln_linalg_eigvalsh_ex(kiln_array *x, const kiln_hermitian_options *options) {
    PUBLIC_CALL_NAMED("kiln_linalg_eigvalsh");
    kiln_array *values;
    kiln_linalg_eigh_ex(x, options, &values, NULL);
    return values;
}

kiln_array *kiln_linalg_eigvalsh(kiln_array *x) { return kiln_linalg_eigvalsh_ex(x, NULL); }

kiln_status kiln_linalg_eig(kiln_array *x, kiln_array **values, kiln_array **vectors) {
    PUBLIC_CALL;
    kiln_dtype given;
    node *found[2] = {0};
    general_eigensystem(read_matrices(x, SQUARE_MATRICES, &given), &found[0], vectors ? &found[1] : NULL);
    return publish_as_given(given, 2, found, (kiln_array * *[]){values, vectors});
}

kiln_array *kiln_linalg_eigvals(kiln_array *x) {
    PUBLIC_CALL;
    kiln_array *values;
    kiln_linalg_eig(x, &values, NULL);
    return values;
}

kiln_status kiln_linalg_qr_ex(kiln_array *x, const kiln_qr_options *options, kiln_array **q, kiln_array **r) {
    PUBLIC_CALL_NAMED("kiln_linalg_qr");
    kiln_qr_options chosen;
    kiln_dtype given;
    node *a = read_matrices(x, ANY_MATRICES, &given), *found[2] = {0};
    if (a && copy_options(options, &chosen, sizeof chosen) == KILN_OK)
        factor_qr(a, chosen.complete, &found[0], &found[1]);
    return publish_as_given(given, 2, found, (kiln_array * *[]){q, r});
}

kiln_status kiln_linalg_qr(kiln_array *x, kiln_array **q, kiln_array **r) {
    return kiln_linalg_qr_ex(x, NULL, q, r);
}

kiln_status kiln_linalg_svd(kiln_array *x, bool full_matrices, kiln_array **u, kiln_array **s,
                            kiln_array **vh) {
    PUBLIC_CALL;
    kiln_dtype given;
    singular_system found = {0};
    vector_choice vectors = !u && !vh ? VECTORS_NONE : full_matrices ? VECTORS_FULL : VECTORS_REDUCED;
    decompose_singular(read_matrices(x, ANY_MATRICES, &given), vectors, &found);
    return publish_as_given(given, 3, (node *[]){found.u, found.values, found.v_adjoint},
                            (kiln_array * *[]){u, s, vh});
}

kiln_array *kiln_linalg_svdvals(kiln_array *x) {
    PUBLIC_CALL;
    kiln_array *values;
    kiln_linalg_svd(x, false, NULL, &values, NULL);
    return values;
}

kiln_array *kiln_linalg_det(kiln_array *x) {
    PUBLIC_CALL;
    kiln_dtype given;
    node *a = read_matrices(x, SQUARE_MATRICES, &given);
    return publish(as_given(determinant(a), given));
}

kiln_status kiln_linalg_slogdet(kiln_array *x, kiln_array **sign, kiln_array **logabsdet) {
    PUBLIC_CALL;
    kiln_dtype given;
    node *found[2] = {0};
    log_determinant(read_matrices(x, SQUARE_MATRICES, &given), &found[0], &found[1]);
    return publish_as_given(given, 2, found, (kiln_array * *[]){sign, logabsdet});
}
