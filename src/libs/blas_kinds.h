/* What blas.c needs of each BLAS. */
#ifndef KILN_LIBS_BLAS_KINDS_H
#define KILN_LIBS_BLAS_KINDS_H

#include "libs/blas.h"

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

/* A factor in the precision that a product of this type is summed in. */
typedef union {
    float narrow[2];
    double wide[2];
} blas_factor;

static inline blas_factor factor_for(kiln_dtype dtype, const double parts[2]) {
    return dtype == KILN_F64 || dtype == KILN_C128
               ? (blas_factor){.wide = {parts[0], parts[1]}}
               : (blas_factor){.narrow = {(float)parts[0], (float)parts[1]}};
}

#endif
