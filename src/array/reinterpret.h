/* The bytes of an array as another type. */
#ifndef KILN_ARRAY_REINTERPRET_H
#define KILN_ARRAY_REINTERPRET_H

#include "graph/build.h"

/* `x` if it has that type. Otherwise as many elements as its bytes hold, in row-major order. */
node *reinterpret(node *x, kiln_dtype dtype);
/* What a layout over those elements picks. */
node *reinterpreted_view(node *x, kiln_dtype dtype, const layout *view);

#endif
