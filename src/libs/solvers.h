/* Dense factorisations by LAPACK, cuSOLVER and hipSOLVER, behind one interface. A job is a batch of matrices
 * that are column-major without gaps, and none is empty. Call these inside a public call. */
#ifndef KILN_LIBS_SOLVERS_H
#define KILN_LIBS_SOLVERS_H

#include "base/error.h"
#include "device/library_calls.h"

/* Each overwrites its matrices, and has the meaning of the LAPACK routine that is named. */
typedef enum {
    SOLVER_LU,         /* getrf. The values are the pivots, which count from 1. */
    SOLVER_CHOLESKY,   /* potrf, on the lower triangle. */
    SOLVER_TRIANGULAR, /* trsm from the left. The matrices are the right-hand sides. */
    SOLVER_QR,         /* geqrf. The values are the reflectors' scales. */
    SOLVER_FORM_Q,     /* ungqr, from those. */
    SOLVER_EIGH,       /* heevd, on the lower triangle. */
    SOLVER_SVD,        /* gesvd. Except on the host, matrices must not be wider than they are tall. */
    SOLVER_EIG         /* geev, with right vectors. A real matrix gives real parts, then imaginary parts. */
} solver_task;

typedef enum {
    SOLVER_MATRICES,
    SOLVER_TRIANGLES,
    SOLVER_VALUES,
    SOLVER_LEFT,
    SOLVER_RIGHT,
    SOLVER_INFO, /* An int for each matrix, which is 0 if all went well. Triangular solves leave it alone. */
    SOLVER_WORK,
    SOLVER_MATRIX_LIST, /* The address of each matrix, for a method that takes lists. */
    SOLVER_TRIANGLE_LIST,
    SOLVER_OPERAND_COUNT
} solver_operand;

typedef enum { VECTORS_NONE, VECTORS_REDUCED, VECTORS_FULL } vector_choice;

typedef struct solver_method solver_method;

typedef struct {
    solver_task task;
    kiln_dtype dtype;
    int64_t count, rows, columns;
    int64_t reflectors;    /* For SOLVER_FORM_Q. */
    vector_choice vectors; /* Choosing may raise it, for a method that cannot give fewer. */
    bool is_careful;       /* Passes over the fast methods that can fail where a slower one would not. */
    struct {
        int64_t pitch;
        bool is_lower, is_transposed, has_unit_diagonal;
    } triangle;

    library_family family;
    const solver_method *method;
    int work_count; /* In the library's own unit. */
    size_t work_bytes, host_bytes;

    void *at[SOLVER_OPERAND_COUNT];
    int64_t steps[SOLVER_OPERAND_COUNT]; /* In bytes, from one matrix of the batch to the next. */
} solver_job;

struct solver_method {
    solver_task task;
    const char *name;
    bool (*suits)(const solver_job *job);
    kiln_status (*measure)(const library_site *site, solver_job *job); /* NULL if it needs no work space. */
    kiln_status (*solve)(const library_site *site, const solver_job *job);
    int batch; /* The most matrices that it is given at once; 0 stands for 1. */
    bool takes_lists;
    bool gives_all_vectors;
    bool gives_v;         /* The right singular vectors come as V, not as its conjugate transpose. */
    bool is_fair_weather; /* A careful job passes it over. */
    bool perturbs;        /* Its info marks a matrix that it changed, whose results may yet be accurate. */
};

/* Chooses the job's method. It is false, and sets no error, if the device has no library that can do it,
 * or if Kiln's own kernels do it better. */
bool find_solver(const device *user, solver_job *job);
/* For a job that has nowhere else to go. It fails as `library-missing`, with the command that installs
 * LAPACK, and leaves the method NULL if the matrices are too large. */
kiln_status find_lapack_solver(const device *host, solver_job *job);
/* Sets the sizes of the work space. */
kiln_status measure_solver(stream *on, solver_job *job);
/* For a job that has its operands. */
library_call solver_call(const solver_job *job);

#endif
