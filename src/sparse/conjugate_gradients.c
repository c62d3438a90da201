/* Preconditioned conjugate gradients. The derivative is that of the exact solution, found by a second solve,
 * so nothing is kept of the iterations. */
#include "kiln/sparse.h"

#include "array/arguments.h"
#include "array/formulas.h"
#include "array/reductions.h"
#include "base/log.h"
#include "graph/operation.h"
#include "routines/matmul.h"
#include "schedule/evaluate.h"
#include "sparse/checks.h"
#include "sparse/matrix.h"
#include "sparse/product.h"

#include <inttypes.h>
#include <math.h>

#define DEFAULT_TOLERANCE 1e-5
enum { DEFAULT_ITERATIONS_PER_ROW = 10 };

static const char if_indefinite[] =
    "Check its signs and its boundary conditions, or use linalg.solve on its dense form.";

/* The inputs. A dense preconditioner has only the first of its three, and Jacobi's has none. */
enum { OFFSETS, COLUMNS, VALUES, RIGHT_SIDE, START, INVERSE, INVERSE_OFFSETS, INVERSE_COLUMNS, INPUT_COUNT };
/* What passes from one iteration to the next. The overlap is that of the residual with its preconditioned
 * form. */
enum { SOLUTION, RESIDUAL, DIRECTION, OVERLAP, STATE_COUNT };

typedef struct {
    compressed_rows matrix, inverse;
    node *state[STATE_COUNT]; /* Held. */
    int64_t iterations;
    struct {
        double squared_residual, overlap, curvature;
    } seen;
} solver;

static compressed_rows matrix_of(const application *applied) {
    return (compressed_rows){applied->inputs[OFFSETS], applied->inputs[COLUMNS], applied->inputs[VALUES]};
}

static node *inner_product(node *x, node *y) {
    return reduce_with(IR_ADD, real_part(multiply(conjugate(x), y)), (reduced_axes){1, false});
}

static node *preconditioned(const compressed_rows *inverse, node *residual) {
    if (inverse->offsets) return rows_times_dense(*inverse, residual);
    return rank_of(inverse->values) == 2 ? matrix_product(inverse->values, residual)
                                         : multiply(inverse->values, residual);
}

/* Takes a new solution and residual, chooses the next direction, and waits to see how it stands. */
static kiln_status advance(solver *work, node *solution, node *residual, node *curvature) {
    if (!solution || !residual || !curvature) return last_status();
    TRY(evaluate(2, (node *[]){solution, residual}));
    node *direction = preconditioned(&work->inverse, residual), *overlap = inner_product(residual, direction);
    node *squared = inner_product(residual, residual);
    if (!overlap || !squared) return last_status();
    TRY(evaluate(2, (node *[]){overlap, squared}));
    if (work->state[DIRECTION])
        direction = add(direction, scale_parts(IR_MULTIPLY, work->state[DIRECTION],
                                               divide(overlap, work->state[OVERLAP])));
    node *next[] = {solution, residual, evaluate_densely(direction), overlap};
    if (!next[DIRECTION]) return last_status();
    for (int i = 0; i < STATE_COUNT; i++) {
        if (work->state[i]) drop_node(work->state[i]);
        work->state[i] = hold_node(next[i]);
    }
    return fetch_numbers(3, (node *[]){squared, overlap, curvature}, KILN_F64, &work->seen);
}

/* A call of its own lets go of the iteration's nodes. */
static kiln_status iterate(solver *work) {
    PUBLIC_CALL;
    node *const *state = work->state;
    node *image = rows_times_dense(work->matrix, state[DIRECTION]);
    node *curvature = evaluate_densely(inner_product(state[DIRECTION], image)),
         *step = divide(state[OVERLAP], curvature);
    work->iterations++;
    return advance(work, add(state[SOLUTION], scale_parts(IR_MULTIPLY, state[DIRECTION], step)),
                   subtract(state[RESIDUAL], scale_parts(IR_MULTIPLY, image, step)), curvature);
}

static kiln_status refuse_at(const solver *work, const char *finding, const char *advice) {
    return refuse(KILN_ERROR_LINALG, cause("%s, as iteration %" PRId64 " shows", finding, work->iterations),
                  advice);
}

static kiln_status converge(solver *work, double goal, int64_t most_iterations) {
    for (;;) {
        if (work->seen.curvature <= 0)
            return refuse_at(work, "the matrix is not positive definite", if_indefinite);
        if (!isfinite(work->seen.squared_residual + work->seen.overlap))
            return refuse_at(
                work, "the residual is not finite",
                "Check the matrix, the start and the preconditioner for NaN and infinity, or use float64.");
        if (sqrt(work->seen.squared_residual) <= goal || work->iterations == most_iterations) return KILN_OK;
        if (work->seen.overlap <= 0)
            return refuse_at(work, "the preconditioner is not positive definite, or the residual underflows",
                             "Pass one that is, or ask for a larger tolerance.");
        TRY(iterate(work));
    }
}

static kiln_status invert_diagonal(compressed_rows matrix, node **inverse) {
    node *diagonal = evaluate_densely(real_part(diagonal_of(matrix, matrix.offsets->size - 1)));
    node *is_wrong = logical_not(node_binary(IR_LESS, constant_like(diagonal, 0), diagonal));
    int64_t row;
    double element;
    TRY(find_first_true(1, &is_wrong, &row));
    if (row < diagonal->size) {
        TRY(fetch_numbers(1, (node *[]){node_slice(diagonal, 0, row, 1, 1)}, KILN_F64, &element));
        return refuse(KILN_ERROR_LINALG,
                      cause("the matrix is not positive definite: element %" PRId64 " of its diagonal is %g",
                            row, element),
                      if_indefinite);
    }
    *inverse = evaluate_densely(node_cast(reciprocal(diagonal), matrix.values->dtype));
    return *inverse ? KILN_OK : last_status();
}

/* A power of two near the largest element. Dividing by it is exact, and keeps squares within range. */
static kiln_status find_scale(node *b, double *scale) {
    TRY(fetch_numbers(1, (node *[]){reduce_with(IR_MAXIMUM, absolute(b), (reduced_axes){1, false})}, KILN_F64,
                      scale));
    if (!isfinite(*scale))
        return refuse(KILN_ERROR_LINALG, cause("b has an element of size %g", *scale),
                      "Pass finite numbers.");
    int limit = real_dtype(b->dtype) == KILN_F32 ? 126 : 1022;
    if (*scale > 0) *scale = ldexp(1, (int)larger(-limit, smaller(limit, ilogb(*scale))));
    return KILN_OK;
}

static kiln_status solve(application *applied, solver *work) {
    const kiln_sparse_cg_options *options = applied->settings;
    node *b = applied->inputs[RIGHT_SIDE];
    double scale = 0, norm;
    if (b->size > 0) TRY(find_scale(b, &scale));
    if (scale == 0) return (applied->outputs[0] = node_copy(b)) ? KILN_OK : last_status();
    TRY(evaluate((size_t)applied->input_count, applied->inputs));
    if (!work->inverse.values) TRY(invert_diagonal(work->matrix, &work->inverse.values));

    node *shrink = node_real(real_dtype(b->dtype), 1 / scale),
         *start = scale_parts(IR_MULTIPLY, applied->inputs[START], shrink);
    b = scale_parts(IR_MULTIPLY, b, shrink);
    TRY(fetch_numbers(1, (node *[]){elementary(IR_SQUARE_ROOT, inner_product(b, b))}, KILN_F64, &norm));
    TRY(advance(work, start, subtract(b, rows_times_dense(work->matrix, start)), node_literal(KILN_F64, 1)));
    double goal = fmax(options->rtol * norm, options->atol / scale);
    TRY(converge(work, goal, options->max_iterations));

    double residual = sqrt(work->seen.squared_residual);
    if (options->iterations) *options->iterations = work->iterations;
    if (options->residual) *options->residual = residual * scale;
    if (residual > goal && !options->allows_unconverged)
        return refuse(
            KILN_ERROR_LINALG,
            cause("it did not converge: after %" PRId64
                  " iterations the residual is %.3g, not the %.3g asked for",
                  work->iterations, residual * scale, goal * scale),
            "Check that the matrix is symmetric. Then allow more iterations or a larger tolerance, or pass a better preconditioner.");
    applied->outputs[0] =
        scale_parts(IR_MULTIPLY, work->state[SOLUTION], node_real(real_dtype(b->dtype), scale));
    return KILN_OK;
}

/* The inputs are held, so that while it waits no other thread's write changes them. */
static kiln_status run(application *applied) {
    node *const *inputs = applied->inputs;
    solver work = {.matrix = matrix_of(applied)};
    if (applied->input_count > INVERSE) work.inverse.values = inputs[INVERSE];
    if (applied->input_count == INPUT_COUNT)
        work.inverse = (compressed_rows){inputs[INVERSE_OFFSETS], inputs[INVERSE_COLUMNS], inputs[INVERSE]};
    for (int i = 0; i < applied->input_count; i++) hold_node(inputs[i]);
    kiln_status status = solve(applied, &work);
    for (int i = 0; i < applied->input_count; i++) drop_node(inputs[i]);
    for (int i = 0; i < STATE_COUNT; i++)
        if (work.state[i]) drop_node(work.state[i]);
    return status;
}

static node *zeros_like(const node *b) { return node_broadcast(constant_like(b, 0), shape_of(b)); }

/* The same system with another right side, whose size an absolute tolerance knows nothing of. */
static node *solve_again(const application *applied, node *b) {
    const kiln_sparse_cg_options *first = applied->settings;
    int64_t iterations = 0;
    kiln_sparse_cg_options options = {.rtol = first->rtol > 0 ? first->rtol : DEFAULT_TOLERANCE,
                                      .max_iterations = first->max_iterations,
                                      .allows_unconverged = first->allows_unconverged,
                                      .iterations = &iterations};
    application again = *applied;
    again.settings = &options;
    again.inputs[RIGHT_SIDE] = b;
    again.inputs[START] = zeros_like(applied->inputs[RIGHT_SIDE]);
    node *solution = result_of_operation(&again);
    /* The caller's outputs tell only of the first solve. */
    if (solution && options.allows_unconverged && iterations == options.max_iterations)
        log_message(KILN_LOG_WARNING,
                    "the derivative of sparse.cg took all of its %" PRId64
                    " iterations, so it may be wrong. It starts from 0, and may need more than the solution.",
                    iterations);
    return solution;
}

static kiln_status forward(const application *applied, node *const *input_tangents, node **output_tangents) {
    node *change = input_tangents[RIGHT_SIDE] ? input_tangents[RIGHT_SIDE] : zeros_like(applied->outputs[0]);
    compressed_rows varied = matrix_of(applied);
    if ((varied.values = input_tangents[VALUES]))
        change = subtract(change, rows_times_dense(varied, applied->outputs[0]));
    return (output_tangents[0] = solve_again(applied, change)) ? KILN_OK : last_status();
}

static kiln_status reverse(const application *applied, node *const *output_cotangents, const bool *is_wanted,
                           node **input_cotangents) {
    if (!output_cotangents[0]) return KILN_OK;
    node *adjoint = solve_again(applied, output_cotangents[0]);
    if (!adjoint) return last_status();
    if (is_wanted[RIGHT_SIDE]) input_cotangents[RIGHT_SIDE] = adjoint;
    if (!is_wanted[VALUES]) return KILN_OK;
    input_cotangents[VALUES] = negative(sampled_product(matrix_of(applied), adjoint, applied->outputs[0]));
    return input_cotangents[VALUES] ? KILN_OK : last_status();
}

/* ---- The arguments ---- */

static kiln_status check_fit(const char *name, const kiln_shape *shape, int least_rank, int most_rank,
                             int64_t length) {
    bool fits = shape->rank >= least_rank && shape->rank <= most_rank;
    for (int axis = 0; axis < shape->rank; axis++) fits &= shape->extents[axis] == length;
    if (fits) return KILN_OK;
    return refuse(
        KILN_ERROR_SHAPE,
        cause("%s has shape %s, but the matrix has %" PRId64 " rows", name, show_shape(shape).text, length),
        "Give it that length: the matrix and a preconditioner are square, and b and x0 are vectors.");
}

static kiln_status read_square(kiln_array *a, const char *name, int64_t length, node **offsets,
                               node **columns, node **values) {
    sparse_matrix matrix;
    TRY(read_sparse(a, &matrix));
    TRY(check_fit(name, &matrix.pattern->shape, 2, 2, length < 0 ? row_count(&matrix) : length));
    *columns = columns_of(&matrix);
    *values = matrix.values;
    return (*offsets = offsets_of(&matrix)) ? KILN_OK : last_status();
}

static kiln_status read_dense(kiln_array *x, const char *name, int least_rank, int most_rank, int64_t length,
                              node **read) {
    return (*read = read_array(x)) ? check_fit(name, shape_of(*read), least_rank, most_rank, length)
                                   : last_status();
}

static kiln_status read_system(kiln_array *a, kiln_array *b, const kiln_sparse_cg_options *options,
                               application *into) {
    node **in = into->inputs;
    TRY(read_square(a, "the matrix", -1, &in[OFFSETS], &in[COLUMNS], &in[VALUES]));
    int64_t length = in[OFFSETS]->size - 1;
    TRY(read_dense(b, "b", 1, 1, length, &in[RIGHT_SIDE]));
    if (options->x0) TRY(read_dense(options->x0, "x0", 1, 1, length, &in[START]));
    if (!options->x0 && !(in[START] = zeros_like(in[RIGHT_SIDE]))) return last_status();
    kiln_array *inverse = options->preconditioner;
    into->input_count = !inverse ? INVERSE : kiln_is_sparse(inverse) ? INPUT_COUNT : INVERSE + 1;
    if (kiln_is_sparse(inverse))
        return read_square(inverse, "the preconditioner", length, &in[INVERSE_OFFSETS], &in[INVERSE_COLUMNS],
                           &in[INVERSE]);
    return inverse ? read_dense(inverse, "the preconditioner", 0, 2, length, &in[INVERSE]) : KILN_OK;
}

static kiln_status convert_system(application *read) {
    kiln_dtype dtype = promote(read->inputs[VALUES]->dtype, read->inputs[RIGHT_SIDE]->dtype);
    dtype = is_kind(dtype, KINDS_EXACT) ? KILN_F64 : promote(dtype, KILN_F32);
    for (int i = VALUES; i <= INVERSE && i < read->input_count; i++) {
        if (is_kind(dtype, KIND_REAL) && is_kind(read->inputs[i]->dtype, KIND_COMPLEX))
            return refuse(KILN_ERROR_TYPE,
                          cause("%s is complex, but the matrix and b are real",
                                i == START ? "x0" : "the preconditioner"),
                          "Give its real part, or make b complex.");
        if (!(read->inputs[i] = node_cast(read->inputs[i], dtype))) return last_status();
    }
    return KILN_OK;
}

static kiln_status complete_options(kiln_sparse_cg_options *options, int64_t length) {
    if (!(options->rtol >= 0 && options->atol >= 0 && options->max_iterations >= 0))
        return refuse(KILN_ERROR_VALUE,
                      cause("rtol is %g, atol %g, and the most iterations %" PRId64, options->rtol,
                            options->atol, options->max_iterations),
                      "Give numbers that are not negative.");
    if (options->rtol == 0 && options->atol == 0) options->rtol = DEFAULT_TOLERANCE;
    if (options->max_iterations == 0) options->max_iterations = DEFAULT_ITERATIONS_PER_ROW * length;
    if (options->iterations) *options->iterations = 0;
    if (options->residual) *options->residual = 0;
    return KILN_OK;
}

kiln_array *kiln_sparse_cg_ex(kiln_array *a, kiln_array *b, const kiln_sparse_cg_options *given) {
    static const operation conjugate_gradients = {"sparse.cg", .run = run, forward, reverse};
    PUBLIC_CALL_NAMED("kiln_sparse_cg");
    kiln_sparse_cg_options options;
    application applied = {&conjugate_gradients, &options, sizeof options, .output_count = 1};
    if (copy_options(given, &options, sizeof options) || read_system(a, b, &options, &applied) ||
        convert_system(&applied) || complete_options(&options, applied.inputs[RIGHT_SIDE]->size))
        return publish(NULL);
    return publish(result_of_operation(&applied));
}

kiln_array *kiln_sparse_cg(kiln_array *a, kiln_array *b) { return kiln_sparse_cg_ex(a, b, NULL); }
