/* The methods that are in cuBLAS and hipBLAS: triangular solves, and LU for batches. */
#include "libs/gpu_blas.h"
#include "libs/blas.h"
#include "libs/solvers/gpu.h"

enum { CUBLAS_CONSTANTS(AS_CONSTANT) HIPBLAS_CONSTANTS(AS_CONSTANT) };

static struct { CUBLAS_SOLVERS(AS_POINTER) } cublas;
static struct { HIPBLAS_SOLVERS(AS_POINTER) } hipblas;
#define IN_CUBLAS(...) SYMBOL_IN(cublas, __VA_ARGS__)
#define IN_HIPBLAS(...) SYMBOL_IN(hipblas, __VA_ARGS__)
static const library_symbol nvidia_symbols[] = {CUBLAS_SOLVERS(IN_CUBLAS)};
static const library_symbol amd_symbols[] = {HIPBLAS_SOLVERS(IN_HIPBLAS)};
static library_binding in_cublas = BINDING(COMPONENT_CUBLAS, nvidia_symbols);
static library_binding in_hipblas = BINDING(COMPONENT_HIPBLAS, amd_symbols);

#define FORMS(job, blas, name) \
    BY_TYPE(job, (blas).blas##S##name, (blas).blas##D##name, (blas).blas##C##name, (blas).blas##Z##name)
#define ROUTINE(job, name, suffix) BY_VENDOR(job, FORMS(job, cublas, name##suffix), FORMS(job, hipblas, name))

static bool can_bind(const device *user) {
    return can_bind_blas(user) &&
           can_bind_library(abilities_of(user)->libraries == LIBRARIES_NVIDIA ? &in_cublas : &in_hipblas,
                            user);
}

/* Each matrix has one group, so large ones need a batch that fills the device. */
static bool suits_batched_lu(const solver_job *job) {
    return job->rows == job->columns && job->count > 1 && job->rows <= smaller(32 * job->count, 1024);
}

static kiln_status factor_lu_batch(const library_site *site, const solver_job *job) {
    void *handle;
    int n = (int)job->rows;
    TRY(find_blas_handle(site, &handle));
    return check_blas_result(site, job->method->name,
                             ROUTINE(job, getrfBatched, )(handle, n, job->at[SOLVER_MATRIX_LIST], n,
                                                          job->at[SOLVER_VALUES], job->at[SOLVER_INFO],
                                                          (int)job->count));
}

static bool suits_batched_solve(const solver_job *job) {
    return fits_in_32_bits(job) && job->count > 1 && job->rows <= 64 * job->count && job->columns <= 65535;
}

static kiln_status solve_triangular(const library_site *site, const solver_job *job) {
    static const float single_one[2] = {1, 0};
    static const double double_one[2] = {1, 0};
    const void *one = BY_PRECISION(job, (const void *)single_one, (const void *)double_one);
    int side = BLAS_CONSTANT(job, SIDE_LEFT);
    int uplo =
        job->triangle.is_lower ? BLAS_CONSTANT(job, FILL_MODE_LOWER) : BLAS_CONSTANT(job, FILL_MODE_UPPER);
    int trans = job->triangle.is_transposed ? BLAS_CONSTANT(job, OP_T) : BLAS_CONSTANT(job, OP_N);
    int diag =
        job->triangle.has_unit_diagonal ? BLAS_CONSTANT(job, DIAG_UNIT) : BLAS_CONSTANT(job, DIAG_NON_UNIT);
    int m = (int)job->rows, n = (int)job->columns, pitch = (int)job->triangle.pitch, result;
    void *handle, *const *at = job->at;
    TRY(find_blas_handle(site, &handle));
    if (job->method->takes_lists)
        result =
            ROUTINE(job, trsmBatched, )(handle, side, uplo, trans, diag, m, n, one, at[SOLVER_TRIANGLE_LIST],
                                        pitch, at[SOLVER_MATRIX_LIST], m, (int)job->count);
    else if (n == 1)
        result = ROUTINE(job, trsv, _v2)(handle, uplo, trans, diag, m, at[SOLVER_TRIANGLES], pitch,
                                         at[SOLVER_MATRICES], 1);
    else
        result = ROUTINE(job, trsm, _v2)(handle, side, uplo, trans, diag, m, n, one, at[SOLVER_TRIANGLES],
                                         pitch, at[SOLVER_MATRICES], m);
    return check_blas_result(site, job->method->name, result);
}

static bool suits_solve(const solver_job *job) { return fits_in_32_bits(job) && !is_crowd_of_small(job); }

static const solver_method methods[] = {
    {SOLVER_LU, "getrfBatched", suits_batched_lu, NULL, factor_lu_batch, LARGEST_BATCH, .takes_lists = true},
    {SOLVER_TRIANGULAR, "trsmBatched", suits_batched_solve, NULL, solve_triangular, LARGEST_BATCH,
     .takes_lists = true},
    {SOLVER_TRIANGULAR, "trsm", suits_solve, .solve = solve_triangular},
};

const solver_table gpu_solvers = {can_bind, methods, COUNT_OF(methods), &twin_solvers};
