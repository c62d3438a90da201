/* Kiln's own solvers, which need no library. They leave stacks as LAPACK does, and none may be empty. Each
 * halves its matrix until a kernel can take it, so that nearly all the work is in matrix products. */
#ifndef KILN_LINALG_OWN_SOLVERS_H
#define KILN_LINALG_OWN_SOLVERS_H

#include "linalg/stacks.h"

typedef struct {
    bool is_lower, has_unit_diagonal;
} triangle_form;

/* Overwrites the right-hand sides. Both stacks may have any strides. */
kiln_status own_triangular_solve(node *triangles, node *sides, triangle_form form);
kiln_status own_lu(node *matrices, node *pivots);
/* A matrix that is not positive definite gets 0 or NaN on its diagonal. */
kiln_status own_cholesky(node *matrices);
kiln_status own_qr(node *matrices, node *scales);
/* Multiplies `others` from the left by the Q of such a factorisation, or by its adjoint. */
kiln_status apply_reflectors(node *factored, node *scales, node *others, bool is_adjoint);

#endif
