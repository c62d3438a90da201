/* Diagonals and triangles of matrices. */
#ifndef KILN_ARRAY_DIAGONALS_H
#define KILN_ARRAY_DIAGONALS_H

#include "graph/layout.h"

/* Refuses a shape with fewer than two axes. */
kiln_status require_matrices(const kiln_shape *shape);

#endif
