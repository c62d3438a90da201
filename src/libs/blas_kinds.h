/* What blas.c needs of each BLAS. */
#ifndef KILN_LIBS_BLAS_KINDS_H
#define KILN_LIBS_BLAS_KINDS_H

#include "libs/blas.h"
#include "libs/factors.h"

enum { MOST_BLAS_LIBRARIES = 2 };

typedef struct {
    const char *product_name;
    library_binding *libraries[MOST_BLAS_LIBRARIES]; /* The best first. */
    void (*start)(void);                             /* Called whenever one has been bound. */
    bool (*takes_narrow_dtype)(const device *user, kiln_dtype dtype); /* NULL if it takes neither. */
    bool (*has_wide_extents)(void);                                   /* NULL if it never has. */
    /* Of a blas_product whose result is column-major. */
    kiln_status (*multiply)(const library_site *site, const void *product);
} blas_kind;

extern const blas_kind host_blas, nvidia_blas, amd_blas;

#endif
