/* Matrix products by a device's BLAS. Operands are matrices that fit together, whose product has `shape`. */
#ifndef KILN_ROUTINES_LIBRARY_PRODUCT_H
#define KILN_ROUTINES_LIBRARY_PRODUCT_H

#include "graph/build.h"

/* Whether there is a BLAS that takes them, and would do better than Kiln's own kernels. Only then is it
 * loaded.
 */
bool suits_blas(node *x, node *y, const kiln_shape *shape);

/* These two need that to hold. */
node *library_product(node *x, node *y, const kiln_shape *shape);
/* target = alpha * x @ y + beta * target, with factors as real and imaginary parts, on a stored target that
 * `can_blas_write` accepts and that nothing else reads. */
kiln_status accumulate_by_library(node *target, node *x, node *y, const double alpha[2],
                                  const double beta[2]);
/* Whether it can write elements of `whole` that have this layout in memory. */
bool can_blas_write(const node *whole, const layout *target);

/* Whether libraries may round the factors of f32 products to TF32. Setting it gives the previous choice. */
bool allows_tf32(void);
bool set_tf32(bool is_allowed);

#endif
