/* The host's solvers: LAPACK, as OpenBLAS or any liblapack has it. */
#include "libs/blas.h"
#include "libs/solvers/lapack_lists.h"
#include "libs/solvers/tables.h"

#include <string.h>

static struct { LAPACK_FUNCTIONS(AS_POINTER) } lapack;
#define AS_SYMBOL(...) SYMBOL_IN(lapack, __VA_ARGS__)
static const library_symbol symbols[] = {LAPACK_FUNCTIONS(AS_SYMBOL)};
static library_binding in_openblas = BINDING(COMPONENT_OPENBLAS, symbols);
static library_binding in_liblapack = BINDING(COMPONENT_LAPACK, symbols);

#define ROUTINE(job, real, complex) \
    BY_TYPE(job, lapack.s##real, lapack.d##real, lapack.c##complex, lapack.z##complex)
#define REAL_ROUTINE(job, name) BY_PRECISION(job, lapack.s##name, lapack.d##name)
#define COMPLEX_ROUTINE(job, name) BY_PRECISION(job, lapack.c##name, lapack.z##name)
/* Fortran takes everything by address. */
#define INTEGER(value) (&(const int){(int)(value)})

/* Binding the BLAS sets up OpenBLAS's threads. */
static bool can_bind(const device *user) {
    can_bind_blas(user);
    return can_bind_library(&in_openblas, user) || can_bind_library(&in_liblapack, user);
}

/* It is OpenBLAS that a user should hear of, if neither is there. */
kiln_status bind_lapack(const device *host) {
    if (can_bind(host)) return KILN_OK;
    error_checkpoint before;
    set_error_checkpoint(&before);
    bool is_bound =
        bind_library(&in_openblas, host) == KILN_OK || bind_library(&in_liblapack, host) == KILN_OK;
    return_to_error_checkpoint(&before);
    return is_bound ? KILN_OK : bind_library(&in_openblas, host);
}

/* ---- Work space: elements, whose number LAPACK chooses, and then reals and integers ---- */

static int64_t shorter_side(const solver_job *job) { return smaller(job->rows, job->columns); }

static int64_t count_reals(const solver_job *job) {
    int64_t k = shorter_side(job), longer = larger(job->rows, job->columns);
    if (!is_complex_job(job) || job->task == SOLVER_QR || job->task == SOLVER_FORM_Q) return 0;
    if (job->vectors == VECTORS_NONE || job->task == SOLVER_EIG) return 7 * k;
    if (job->task == SOLVER_EIGH) return 2 * k * k + 5 * k + 1;
    return job->method->is_fair_weather ? k * larger(5 * k + 5, 2 * longer + 2 * k + 1) : 5 * k;
}

static int64_t count_integers(const solver_job *job) { return 8 * shorter_side(job); }

static void *real_work(const solver_job *job) {
    return (char *)job->at[SOLVER_WORK] + (size_t)larger(job->work_count, 0) * element_bytes(job);
}

static int *integer_work(const solver_job *job) {
    size_t skipped = job->work_count < 0 ? 0 : (size_t)count_reals(job) * part_bytes(job);
    return (int *)((char *)real_work(job) + skipped);
}

/* A count of -1 makes a routine write the count that it wants, as a real number that may be rounded down. */
static kiln_status measure(const library_site *site, solver_job *job) {
    double answer[2] = {0};
    int info;
    solver_job query = *job;
    query.work_count = -1;
    for (int i = 0; i < SOLVER_OPERAND_COUNT; i++) query.at[i] = answer;
    query.at[SOLVER_INFO] = &info;
    TRY(job->method->solve(site, &query));
    float single;
    memcpy(&single, answer, sizeof single);
    double wanted = BY_PRECISION(job, single, answer[0]) * (1 + 0x1p-20) + 1;
    job->work_count = wanted < INT32_MAX ? (int)wanted : INT32_MAX;
    job->work_bytes = (size_t)job->work_count * element_bytes(job) +
                      (size_t)count_reals(job) * part_bytes(job) + (size_t)count_integers(job) * sizeof(int);
    return KILN_OK;
}

/* ---- What each routine can take ---- */

/* Fortran's own addressing has 64 bits. */
static bool has_small_extents(const solver_job *job) {
    return larger(larger(job->rows, job->columns), job->triangle.pitch) <= INT32_MAX;
}

/* A block of up to 64 vectors must be countable. */
static bool suits_blocking(const solver_job *job) {
    return fits_in_32_bits(job) && larger(job->rows, job->columns) <= INT32_MAX / 128;
}

/* Divide and conquer works in several squares. */
static bool suits_division(const solver_job *job) {
    int64_t k = shorter_side(job), longer = larger(job->rows, job->columns);
    int64_t width = job->task == SOLVER_EIGH ? 2 * k + 8 : larger(5 * k, 2 * longer + 2 * k) + 256;
    return suits_blocking(job) && (job->vectors == VECTORS_NONE || k * width <= INT32_MAX);
}

/* ---- The routines ---- */

static kiln_status factor_lu(const library_site *site, const solver_job *job) {
    (void)site;
    const int *m = INTEGER(job->rows);
    ROUTINE(job, getrf_, getrf_)
    (m, INTEGER(job->columns), job->at[SOLVER_MATRICES], m, job->at[SOLVER_VALUES], job->at[SOLVER_INFO]);
    return KILN_OK;
}

static kiln_status factor_cholesky(const library_site *site, const solver_job *job) {
    (void)site;
    const int *n = INTEGER(job->rows);
    ROUTINE(job, potrf_, potrf_)("L", n, job->at[SOLVER_MATRICES], n, job->at[SOLVER_INFO], 1);
    return KILN_OK;
}

static kiln_status solve_triangular(const library_site *site, const solver_job *job) {
    (void)site;
    const int *n = INTEGER(job->rows);
    int info;
    ROUTINE(job, trtrs_, trtrs_)
    (job->triangle.is_lower ? "L" : "U", job->triangle.is_transposed ? "T" : "N",
     job->triangle.has_unit_diagonal ? "U" : "N", n, INTEGER(job->columns), job->at[SOLVER_TRIANGLES],
     INTEGER(job->triangle.pitch), job->at[SOLVER_MATRICES], n, &info, 1, 1, 1);
    /* Given a zero on the diagonal it does nothing, which must not pass for an answer. These bits are NaN. */
    if (info != 0)
        memset(job->at[SOLVER_MATRICES], 0xff, (size_t)(job->rows * job->columns) * element_bytes(job));
    return KILN_OK;
}

static kiln_status factor_qr(const library_site *site, const solver_job *job) {
    (void)site;
    const int *m = INTEGER(job->rows);
    ROUTINE(job, geqrf_, geqrf_)
    (m, INTEGER(job->columns), job->at[SOLVER_MATRICES], m, job->at[SOLVER_VALUES], job->at[SOLVER_WORK],
     &job->work_count, job->at[SOLVER_INFO]);
    return KILN_OK;
}

static kiln_status form_q(const library_site *site, const solver_job *job) {
    (void)site;
    const int *m = INTEGER(job->rows);
    ROUTINE(job, orgqr_, ungqr_)
    (m, INTEGER(job->columns), INTEGER(job->reflectors), job->at[SOLVER_MATRICES], m, job->at[SOLVER_VALUES],
     job->at[SOLVER_WORK], &job->work_count, job->at[SOLVER_INFO]);
    return KILN_OK;
}

static const char *eigenvector_job(const solver_job *job) { return job->vectors == VECTORS_NONE ? "N" : "V"; }

static kiln_status decompose_hermitian(const library_site *site, const solver_job *job) {
    (void)site;
    const int *n = INTEGER(job->rows), *integers = INTEGER(count_integers(job));
    void *const *at = job->at;
    /* A query also answers in the other two work spaces, which then must not be the first. */
    double spare[2];
    void *reals = job->work_count < 0 ? spare : real_work(job);
    int *iwork = job->work_count < 0 ? (int *)(void *)&spare[1] : integer_work(job);
    if (is_complex_job(job)) COMPLEX_ROUTINE(job, heevd_)
    (eigenvector_job(job), "L", n, at[SOLVER_MATRICES], n, at[SOLVER_VALUES], at[SOLVER_WORK],
     &job->work_count, reals, INTEGER(count_reals(job)), iwork, integers, at[SOLVER_INFO], 1, 1);
    else REAL_ROUTINE(job, syevd_)(eigenvector_job(job), "L", n, at[SOLVER_MATRICES], n, at[SOLVER_VALUES],
                                   at[SOLVER_WORK], &job->work_count, iwork, integers, at[SOLVER_INFO], 1, 1);
    return KILN_OK;
}

static const char *singular_vector_job(const solver_job *job) {
    return job->vectors == VECTORS_NONE ? "N" : job->vectors == VECTORS_FULL ? "A" : "S";
}

static int64_t rows_of_right(const solver_job *job) {
    return job->vectors == VECTORS_FULL ? job->columns : shorter_side(job);
}

static kiln_status svd_by_division(const library_site *site, const solver_job *job) {
    (void)site;
    const int *m = INTEGER(job->rows), *n = INTEGER(job->columns), *ldvt = INTEGER(rows_of_right(job));
    void *const *at = job->at;
    if (is_complex_job(job)) COMPLEX_ROUTINE(job, gesdd_)
    (singular_vector_job(job), m, n, at[SOLVER_MATRICES], m, at[SOLVER_VALUES], at[SOLVER_LEFT], m,
     at[SOLVER_RIGHT], ldvt, at[SOLVER_WORK], &job->work_count, real_work(job), integer_work(job),
     at[SOLVER_INFO], 1);
    else REAL_ROUTINE(job, gesdd_)(singular_vector_job(job), m, n, at[SOLVER_MATRICES], m, at[SOLVER_VALUES],
                                   at[SOLVER_LEFT], m, at[SOLVER_RIGHT], ldvt, at[SOLVER_WORK],
                                   &job->work_count, integer_work(job), at[SOLVER_INFO], 1);
    return KILN_OK;
}

static kiln_status svd_by_iteration(const library_site *site, const solver_job *job) {
    (void)site;
    const int *m = INTEGER(job->rows), *n = INTEGER(job->columns), *ldvt = INTEGER(rows_of_right(job));
    const char *wanted = singular_vector_job(job);
    void *const *at = job->at;
    if (is_complex_job(job)) COMPLEX_ROUTINE(job, gesvd_)
    (wanted, wanted, m, n, at[SOLVER_MATRICES], m, at[SOLVER_VALUES], at[SOLVER_LEFT], m, at[SOLVER_RIGHT],
     ldvt, at[SOLVER_WORK], &job->work_count, real_work(job), at[SOLVER_INFO], 1, 1);
    else REAL_ROUTINE(job, gesvd_)(wanted, wanted, m, n, at[SOLVER_MATRICES], m, at[SOLVER_VALUES],
                                   at[SOLVER_LEFT], m, at[SOLVER_RIGHT], ldvt, at[SOLVER_WORK],
                                   &job->work_count, at[SOLVER_INFO], 1, 1);
    return KILN_OK;
}

static kiln_status decompose_general(const library_site *site, const solver_job *job) {
    (void)site;
    const int *n = INTEGER(job->rows);
    void *const *at = job->at;
    size_t skipped = job->work_count < 0 ? 0 : (size_t)job->rows * part_bytes(job);
    if (is_complex_job(job)) COMPLEX_ROUTINE(job, geev_)
    ("N", eigenvector_job(job), n, at[SOLVER_MATRICES], n, at[SOLVER_VALUES], NULL, n, at[SOLVER_RIGHT], n,
     at[SOLVER_WORK], &job->work_count, real_work(job), at[SOLVER_INFO], 1, 1);
    else REAL_ROUTINE(job, geev_)("N", eigenvector_job(job), n, at[SOLVER_MATRICES], n, at[SOLVER_VALUES],
                                  (char *)at[SOLVER_VALUES] + skipped, NULL, n, at[SOLVER_RIGHT], n,
                                  at[SOLVER_WORK], &job->work_count, at[SOLVER_INFO], 1, 1);
    return KILN_OK;
}

static const solver_method methods[] = {
    {SOLVER_LU, "getrf", has_small_extents, .solve = factor_lu},
    {SOLVER_CHOLESKY, "potrf", has_small_extents, .solve = factor_cholesky},
    {SOLVER_TRIANGULAR, "trtrs", has_small_extents, .solve = solve_triangular},
    {SOLVER_QR, "geqrf", suits_blocking, measure, .solve = factor_qr},
    {SOLVER_FORM_Q, "ungqr", suits_blocking, measure, .solve = form_q},
    {SOLVER_EIGH, "heevd", suits_division, measure, .solve = decompose_hermitian},
    {SOLVER_SVD, "gesdd", suits_division, measure, svd_by_division, .is_fair_weather = true},
    {SOLVER_SVD, "gesvd", suits_blocking, measure, .solve = svd_by_iteration},
    {SOLVER_EIG, "geev", suits_blocking, measure, .solve = decompose_general},
};

const solver_table lapack_solvers = {can_bind, methods, COUNT_OF(methods), NULL};
