/* What the device library takes for granted, for a host compiler or a linter that checks it. Kiln's front end
 * knows all this itself and skips this file. */
#ifndef KILN_KERNELS_BUILTINS_H
#define KILN_KERNELS_BUILTINS_H

#include "../include/kiln/builtins.h"

#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* The library is never quoted, so the hint needs no trace. */
#undef KILN_UNROLL
#define KILN_UNROLL

double erfinv(double x), logaddexp(double x, double y);
float erfinvf(float x), logaddexpf(float x, float y);

#endif
