/* The alpha and beta of a library's product, in the precision that its type is summed in. */
#ifndef KILN_LIBS_FACTORS_H
#define KILN_LIBS_FACTORS_H

#include "kiln/types.h"

typedef union {
    float narrow[2];
    double wide[2];
} library_factor;

static inline library_factor factor_for(kiln_dtype dtype, const double parts[2]) {
    if (dtype == KILN_F64 || dtype == KILN_C128) return (library_factor){.wide = {parts[0], parts[1]}};
    return (library_factor){.narrow = {(float)parts[0], (float)parts[1]}};
}

#endif
