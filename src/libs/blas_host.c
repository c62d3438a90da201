/* OpenBLAS, or else whatever the system has as its BLAS. */
#include "libs/blas_kinds.h"

#include "device/cpu/processors.h"
#include "kiln/arrays.h"
#include "libs/cblas.h"

#include <pthread.h>

enum { CBLAS_CONSTANTS(AS_CONSTANT) };
enum { THREADED_BY_OPENMP = 2 };

static struct { CBLAS_FUNCTIONS(AS_POINTER) } cblas;
#define AS_SYMBOL(...) SYMBOL_IN(cblas, __VA_ARGS__)
static const library_symbol symbols[] = {CBLAS_FUNCTIONS(AS_SYMBOL)};
static library_binding openblas = BINDING(COMPONENT_OPENBLAS, symbols),
                       any_blas = BINDING(COMPONENT_BLAS, symbols);

static void use_one_thread(void) { cblas.openblas_set_num_threads(1); }

static void set_up_threads(void) {
    static bool is_done;
    if (is_done || !cblas.openblas_set_num_threads || !cblas.openblas_get_num_threads ||
        !cblas.openblas_get_parallel)
        return;
    is_done = true;
    /* OpenBLAS heeds the affinity mask by itself, but not a cgroup's quota. */
    int chosen = 0, quota = cgroup_processor_limit();
    if (read_thread_setting(&chosen) == KILN_OK && chosen > 0)
        cblas.openblas_set_num_threads(chosen);
    else if (quota > 0 && cblas.openblas_get_num_threads() > quota)
        cblas.openblas_set_num_threads(quota);
    /* OpenBLAS restarts its own threads in a child, but OpenMP would wait for ever for the parent's. */
    if (cblas.openblas_get_parallel() == THREADED_BY_OPENMP) pthread_atfork(NULL, NULL, use_one_thread);
}

/* The functions of the four types differ only in how they take their factors. */
#define CALL_BY_DTYPE(dtype, call)                                  \
    switch (dtype) {                                                \
    case KILN_F32: call(s, alpha.narrow[0], beta.narrow[0]); break; \
    case KILN_F64: call(d, alpha.wide[0], beta.wide[0]); break;     \
    case KILN_C64: call(c, &alpha, &beta); break;                   \
    default: call(z, &alpha, &beta); break;                         \
    }

static void *matrix_at(const blas_product *of, const blas_matrices *matrices, int64_t number) {
    return (char *)(uintptr_t)matrices->address +
           number * matrices->batch_stride * (int64_t)kiln_dtype_size(of->dtype);
}

static int operation_on(const blas_matrices *matrices) {
    return matrices->is_column_major ? CblasNoTrans : CblasTrans;
}

static void multiply_matrices(const blas_product *of, int64_t number, library_factor alpha,
                              library_factor beta) {
#define GEMM(letter, alpha, beta)                                                                \
    cblas.cblas_##letter##gemm(CblasColMajor, operation_on(&of->left), operation_on(&of->right), \
                               (int)of->rows, (int)of->columns, (int)of->inner, alpha,           \
                               matrix_at(of, &of->left, number), (int)of->left.pitch,            \
                               matrix_at(of, &of->right, number), (int)of->right.pitch, beta,    \
                               matrix_at(of, &of->result, number), (int)of->result.pitch)
    CALL_BY_DTYPE(of->dtype, GEMM)
}

/* The result is one column, or else one row, which is the transpose of the right operand times a column. */
static void multiply_by_vector(const blas_product *of, int64_t number, library_factor alpha,
                               library_factor beta) {
    bool is_column = of->columns == 1;
    const blas_matrices *matrix = is_column ? &of->left : &of->right,
                        *vector = is_column ? &of->right : &of->left;
    bool is_plain = matrix->is_column_major == is_column;
    int length = (int)(of->rows * of->columns), inner = (int)of->inner;
    int vector_step = vector->is_column_major == is_column ? 1 : (int)vector->pitch;
#define GEMV(letter, alpha, beta)                                                           \
    cblas.cblas_##letter##gemv(CblasColMajor, is_plain ? CblasNoTrans : CblasTrans,         \
                               is_plain ? length : inner, is_plain ? inner : length, alpha, \
                               matrix_at(of, matrix, number), (int)matrix->pitch,           \
                               matrix_at(of, vector, number), vector_step, beta,            \
                               matrix_at(of, &of->result, number), is_column ? 1 : (int)of->result.pitch)
    CALL_BY_DTYPE(of->dtype, GEMV)
}

static kiln_status multiply_on_host(const library_site *site, const void *product) {
    (void)site;
    const blas_product *of = product;
    library_factor alpha = factor_for(of->dtype, of->alpha), beta = factor_for(of->dtype, of->beta);
    for (int64_t number = 0; number < of->batch; number++)
        (of->rows == 1 || of->columns == 1 ? multiply_by_vector : multiply_matrices)(of, number, alpha, beta);
    return KILN_OK;
}

const blas_kind host_blas = {
    "cblas_gemm", {&openblas, &any_blas}, set_up_threads, .multiply = multiply_on_host};
