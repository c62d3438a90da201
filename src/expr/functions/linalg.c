#include "base/error.h"
#include "base/letters.h"
#include "expr/registry.h"

#include <string.h>

static _Noreturn void refuse_choice(function_call *call, int position, const char *choices) {
    leave_arena(&call->memory, fail(KILN_ERROR_VALUE,
                                    cause("%s: '%s' is not one of its choices", call->callee->row->info.name,
                                          call->callee->parameters[position].name),
                                    remedy("Use %s.", choices)));
}

/* Whether the text is `other` and not `usual`, in either case. */
static bool chooses_other(function_call *call, int position, const char *usual, const char *other) {
    const char *chosen = text_at(call, position);
    if (!is_same_word(chosen, usual) && !is_same_word(chosen, other))
        refuse_choice(call, position, arena_format(&call->memory, "'%s' or '%s'", usual, other));
    return is_same_word(chosen, other);
}

static kiln_transposition transposition_at(function_call *call, int position) {
    static const char *const letters[] = {"N", "T", "C"};
    kiln_arg given = call->args[position];
    for (int i = 0; i < (int)COUNT_OF(letters); i++)
        if (given.kind == KILN_ARG_TEXT ? !strcmp(given.as.text, letters[i])
                                        : integer_at(call, position) == i)
            return (kiln_transposition)i;
    refuse_choice(call, position, "0 or 'N', 1 or 'T', or 2 or 'C'");
}

/* Puts one of a pair in the pair's place, so that it can be read like any argument. */
static void choose_from_pair(function_call *call, kiln_arg pair, int which) {
    const kiln_function_info *info = &call->callee->row->info;
    if (pair.kind != KILN_ARG_TUPLE || pair.count != 2)
        require(call, fail(KILN_ERROR_TYPE,
                           cause("%s: '%s' must be a pair, not %s", info->name,
                                 call->callee->parameters[0].name, describe_kind(pair)),
                           info->summary));
    call->args[0] = pair.as.items[which];
}

static kiln_rank_options rank_options_at(function_call *call, int position) {
    return (kiln_rank_options){sizeof(kiln_rank_options), optional_operand_at(call, position)};
}

/* ---- Linear systems ---- */

static kiln_arg solve(function_call *call) {
    kiln_array *a = array_at(call, 0);
    return kiln_array_arg(kiln_linalg_solve(a, array_at(call, 1)));
}

static kiln_arg pair_from(function_call *call,
                          kiln_status (*function)(kiln_array *, kiln_array **, kiln_array **)) {
    kiln_array *results[2];
    require(call, function(array_at(call, 0), &results[0], &results[1]));
    return tuple_of_arrays(call, results, 2);
}

static kiln_arg lu_factor(function_call *call) { return pair_from(call, kiln_linalg_lu_factor); }

static kiln_arg lu_solve(function_call *call) {
    kiln_arg pair = call->args[0];
    kiln_array *factors[2];
    for (int i = 0; i < 2; i++) {
        choose_from_pair(call, pair, i);
        factors[i] = array_at(call, 0);
    }
    return kiln_array_arg(
        kiln_linalg_lu_solve(factors[0], factors[1], array_at(call, 1), transposition_at(call, 2)));
}

static kiln_arg cho_solve(function_call *call) {
    kiln_arg pair = call->args[0];
    choose_from_pair(call, pair, 0);
    kiln_array *factor = array_at(call, 0);
    choose_from_pair(call, pair, 1);
    return kiln_array_arg(kiln_linalg_cho_solve(factor, array_at(call, 1), flag_at(call, 0)));
}

static kiln_arg solve_triangular(function_call *call) {
    kiln_array *a = array_at(call, 0), *b = array_at(call, 1);
    kiln_triangular_options options = {sizeof options, transposition_at(call, 2), flag_at(call, 4)};
    return kiln_array_arg(kiln_linalg_solve_triangular_ex(a, b, flag_at(call, 3), &options));
}

static kiln_arg lstsq(function_call *call) {
    kiln_array *a = array_at(call, 0), *b = array_at(call, 1), *results[4];
    kiln_rank_options options = rank_options_at(call, 2);
    require(call, kiln_linalg_lstsq_ex(a, b, &options, &results[0], &results[1], &results[2], &results[3]));
    return tuple_of_arrays(call, results, 4);
}

static kiln_arg pinv(function_call *call) {
    kiln_rank_options options = rank_options_at(call, 1);
    return kiln_array_arg(kiln_linalg_pinv_ex(array_at(call, 0), &options));
}

static kiln_arg matrix_rank(function_call *call) {
    kiln_rank_options options = rank_options_at(call, 1);
    return kiln_array_arg(kiln_linalg_matrix_rank_ex(array_at(call, 0), &options));
}

/* ---- Decompositions ---- */

static kiln_arg cholesky(function_call *call) {
    kiln_hermitian_options options = {sizeof options, flag_at(call, 1)};
    return kiln_array_arg(kiln_linalg_cholesky_ex(array_at(call, 0), &options));
}

static kiln_arg eigh(function_call *call) {
    kiln_hermitian_options options = {sizeof options, chooses_other(call, 1, "L", "U")};
    kiln_array *results[2];
    require(call, kiln_linalg_eigh_ex(array_at(call, 0), &options, &results[0], &results[1]));
    return tuple_of_arrays(call, results, 2);
}

static kiln_arg eigvalsh(function_call *call) {
    kiln_hermitian_options options = {sizeof options, chooses_other(call, 1, "L", "U")};
    return kiln_array_arg(kiln_linalg_eigvalsh_ex(array_at(call, 0), &options));
}

static kiln_arg eig(function_call *call) { return pair_from(call, kiln_linalg_eig); }

static kiln_arg qr(function_call *call) {
    kiln_qr_options options = {sizeof options, chooses_other(call, 1, "reduced", "complete")};
    kiln_array *results[2];
    require(call, kiln_linalg_qr_ex(array_at(call, 0), &options, &results[0], &results[1]));
    return tuple_of_arrays(call, results, 2);
}

static kiln_arg svd(function_call *call) {
    kiln_array *results[3];
    require(call,
            kiln_linalg_svd(array_at(call, 0), flag_at(call, 1), &results[0], &results[1], &results[2]));
    return tuple_of_arrays(call, results, 3);
}

/* ---- The rest ---- */

static kiln_arg slogdet(function_call *call) { return pair_from(call, kiln_linalg_slogdet); }

static kiln_arg trace(function_call *call) {
    kiln_reduction_options options = {sizeof options, dtype_at(call, 2)};
    return kiln_array_arg(
        kiln_sum_ex(kiln_linalg_diagonal(array_at(call, 0), integer_at(call, 1)), KILN_AXES(-1), &options));
}

static kiln_arg cross(function_call *call) {
    kiln_array *x1 = array_at(call, 0), *x2 = array_at(call, 1);
    return kiln_array_arg(kiln_linalg_cross(x1, x2, axis_at(call, 2)));
}

static kiln_arg vector_norm(function_call *call) {
    kiln_axes axes = reduced_axes_at(call, 1, 2);
    return kiln_array_arg(kiln_linalg_vector_norm(array_at(call, 0), axes, real_at(call, 3)));
}

static kiln_arg order_at(function_call *call, int position) {
    kiln_arg given = call->args[position];
    return given.kind == KILN_ARG_ARRAY ? kiln_real_arg(real_at(call, position)) : given;
}

static kiln_arg matrix_norm(function_call *call) {
    kiln_norm_options options = {sizeof options, order_at(call, 2), flag_at(call, 1)};
    return kiln_array_arg(kiln_linalg_matrix_norm_ex(array_at(call, 0), &options));
}

static kiln_arg norm(function_call *call) {
    kiln_norm_options options = {sizeof options, order_at(call, 1), flag_at(call, 3)};
    return kiln_array_arg(kiln_linalg_norm_ex(array_at(call, 0), axes_at(call, 2), &options));
}

#define OF_MATRICES(name, summary)                                                                \
    {                                                                                             \
        {"linalg." #name, "", "x, /", summary}, call_of_array, { .of_array = kiln_linalg_##name } \
    }
#define ADAPTED(name, signature, summary)                      \
    {                                                          \
        {"linalg." #name, "", signature, summary}, name, { 0 } \
    }

static const function_row rows[] = {
    ADAPTED(cho_solve, "c_and_lower, b",
            "Solves a @ x = b, given (the Cholesky factor of a, whether it is lower)."),
    ADAPTED(cholesky, "x, /, *, upper=False", "The triangular L with x = L @ L^H, or U with x = U^H @ U."),
    ADAPTED(cross, "x1, x2, /, *, axis=-1", "The cross products of vectors of three elements."),
    OF_MATRICES(det, "The determinant."),
    {{"linalg.diagonal", "", "x, /, *, offset=0", "A view of a diagonal of each matrix."},
     call_of_integer,
     {.of_integer = kiln_linalg_diagonal}},
    ADAPTED(eig, "x, /", "The complex eigenvalues and right eigenvectors of a square matrix."),
    ADAPTED(eigh, "x, /, UPLO='L'",
            "The ascending eigenvalues, and the eigenvectors, of a Hermitian matrix."),
    OF_MATRICES(eigvals, "The complex eigenvalues of a square matrix."),
    ADAPTED(eigvalsh, "x, /, UPLO='L'", "The ascending eigenvalues of a Hermitian matrix."),
    OF_MATRICES(inv, "The inverse."),
    ADAPTED(lstsq, "a, b, rcond=None",
            "The least-squares solution, its residuals, and the rank and singular values of a."),
    ADAPTED(lu_factor, "a", "The LU factors, in one matrix, and the pivots."),
    ADAPTED(lu_solve, "lu_and_piv, b, trans=0",
            "Solves a @ x = b, given the pair that linalg.lu_factor(a) returns."),
    ADAPTED(matrix_norm, "x, /, *, keepdims=False, ord='fro'", "A norm of each matrix."),
    {{"linalg.matrix_power", "", "x, n, /", "An integer power of a square matrix."},
     call_of_integer,
     {.of_integer = kiln_linalg_matrix_power}},
    ADAPTED(matrix_rank, "x, /, *, rtol=None", "How many singular values exceed rtol times the largest."),
    ADAPTED(norm, "x, ord=None, axis=None, keepdims=False",
            "A vector norm over one axis, or a matrix norm over two."),
    ADAPTED(pinv, "x, /, *, rtol=None", "The Moore-Penrose pseudo-inverse."),
    ADAPTED(qr, "x, /, mode='reduced'",
            "Q, with orthonormal columns, and the upper triangular R, with x = Q @ R."),
    ADAPTED(slogdet, "x, /", "The sign of the determinant, and the logarithm of its size."),
    ADAPTED(solve, "x1, x2, /", "The x with x1 @ x = x2."),
    ADAPTED(solve_triangular, "a, b, trans=0, lower=False, unit_diagonal=False",
            "Solves a @ x = b, reading one triangle of a."),
    ADAPTED(svd, "x, /, full_matrices=True",
            "U, the descending singular values S, and Vh, with x = U @ diag(S) @ Vh."),
    OF_MATRICES(svdvals, "The singular values, in descending order."),
    ADAPTED(trace, "x, /, *, offset=0, dtype=None", "The sum of a diagonal of each matrix."),
    ADAPTED(vector_norm, "x, /, *, axis=None, keepdims=False, ord=2",
            "The norm of the vectors along any axes."),
};
DEFINE_FAMILY(linalg, rows);
