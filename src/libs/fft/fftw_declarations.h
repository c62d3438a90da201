/* What Kiln uses of FFTW. Each precision is a library of its own, with the prefix fftw or fftwf. */
#ifndef KILN_LIBS_FFT_FFTW_DECLARATIONS_H
#define KILN_LIBS_FFT_FFTW_DECLARATIONS_H

/* clang-format off */
#define FFTW_FUNCTIONS(X, prefix) \
    X(void *, prefix##_plan_guru64_dft,     REQUIRED, (int rank, const void *axes, int batch_rank, \
        const void *batch_axes, void *input, void *output, int sign, unsigned flags)) \
    X(void *, prefix##_plan_guru64_dft_r2c, REQUIRED, (int rank, const void *axes, int batch_rank, \
        const void *batch_axes, void *input, void *output, unsigned flags)) \
    X(void *, prefix##_plan_guru64_dft_c2r, REQUIRED, (int rank, const void *axes, int batch_rank, \
        const void *batch_axes, void *input, void *output, unsigned flags)) \
    X(void,   prefix##_execute_dft,         REQUIRED, (void *plan, void *input, void *output)) \
    X(void,   prefix##_execute_dft_r2c,     REQUIRED, (void *plan, void *input, void *output)) \
    X(void,   prefix##_execute_dft_c2r,     REQUIRED, (void *plan, void *input, void *output)) \
    X(void,   prefix##_destroy_plan,        REQUIRED, (void *plan))

/* These are in a further library, which may be absent. */
#define FFTW_THREAD_FUNCTIONS(X, prefix) \
    X(int,  prefix##_init_threads,             REQUIRED, (void)) \
    X(void, prefix##_make_planner_thread_safe, REQUIRED, (void)) \
    X(void, prefix##_plan_with_nthreads,       REQUIRED, (int count)) \
    X(int,  prefix##_planner_nthreads,         OPTIONAL, (void))

#define FFTW_CONSTANTS(X) X(FFTW_FORWARD, -1) X(FFTW_BACKWARD, 1) X(FFTW_ESTIMATE, 1 << 6)
/* clang-format on */

#endif
