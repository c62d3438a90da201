/* LAPACK's Fortran interface, with 32-bit integers. The length of each string follows the other arguments. */
#ifndef KILN_LIBS_SOLVERS_LAPACK_LISTS_H
#define KILN_LIBS_SOLVERS_LAPACK_LISTS_H

/* clang-format off */
#define LAPACK_PAIR(X, single, twice, parameters) \
    X(void, single, REQUIRED, parameters) X(void, twice, REQUIRED, parameters)
#define LAPACK_FOUR(X, real, complex, parameters) \
    LAPACK_PAIR(X, s##real, d##real, parameters) LAPACK_PAIR(X, c##complex, z##complex, parameters)

#define LAPACK_FUNCTIONS(X) \
    LAPACK_FOUR(X, getrf_, getrf_, (const int *m, const int *n, void *a, const int *lda, int *pivots, int *info)) \
    LAPACK_FOUR(X, potrf_, potrf_, (const char *uplo, const int *n, void *a, const int *lda, int *info, size_t)) \
    LAPACK_FOUR(X, trtrs_, trtrs_, (const char *uplo, const char *trans, const char *diag, const int *n, \
        const int *nrhs, const void *a, const int *lda, void *b, const int *ldb, int *info, size_t, size_t, size_t)) \
    LAPACK_FOUR(X, geqrf_, geqrf_, (const int *m, const int *n, void *a, const int *lda, void *tau, void *work, \
        const int *lwork, int *info)) \
    LAPACK_FOUR(X, orgqr_, ungqr_, (const int *m, const int *n, const int *k, void *a, const int *lda, \
        const void *tau, void *work, const int *lwork, int *info)) \
    LAPACK_PAIR(X, ssyevd_, dsyevd_, (const char *jobz, const char *uplo, const int *n, void *a, const int *lda, \
        void *w, void *work, const int *lwork, int *iwork, const int *liwork, int *info, size_t, size_t)) \
    LAPACK_PAIR(X, cheevd_, zheevd_, (const char *jobz, const char *uplo, const int *n, void *a, const int *lda, \
        void *w, void *work, const int *lwork, void *rwork, const int *lrwork, int *iwork, const int *liwork, \
        int *info, size_t, size_t)) \
    LAPACK_PAIR(X, sgesdd_, dgesdd_, (const char *jobz, const int *m, const int *n, void *a, const int *lda, \
        void *s, void *u, const int *ldu, void *vt, const int *ldvt, void *work, const int *lwork, int *iwork, \
        int *info, size_t)) \
    LAPACK_PAIR(X, cgesdd_, zgesdd_, (const char *jobz, const int *m, const int *n, void *a, const int *lda, \
        void *s, void *u, const int *ldu, void *vt, const int *ldvt, void *work, const int *lwork, void *rwork, \
        int *iwork, int *info, size_t)) \
    LAPACK_PAIR(X, sgesvd_, dgesvd_, (const char *jobu, const char *jobvt, const int *m, const int *n, void *a, \
        const int *lda, void *s, void *u, const int *ldu, void *vt, const int *ldvt, void *work, const int *lwork, \
        int *info, size_t, size_t)) \
    LAPACK_PAIR(X, cgesvd_, zgesvd_, (const char *jobu, const char *jobvt, const int *m, const int *n, void *a, \
        const int *lda, void *s, void *u, const int *ldu, void *vt, const int *ldvt, void *work, const int *lwork, \
        void *rwork, int *info, size_t, size_t)) \
    LAPACK_PAIR(X, sgeev_, dgeev_, (const char *jobvl, const char *jobvr, const int *n, void *a, const int *lda, \
        void *wr, void *wi, void *vl, const int *ldvl, void *vr, const int *ldvr, void *work, const int *lwork, \
        int *info, size_t, size_t)) \
    LAPACK_PAIR(X, cgeev_, zgeev_, (const char *jobvl, const char *jobvr, const int *n, void *a, const int *lda, \
        void *w, void *vl, const int *ldvl, void *vr, const int *ldvr, void *work, const int *lwork, void *rwork, \
        int *info, size_t, size_t))
/* clang-format on */

#endif
