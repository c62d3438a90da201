/* Matrix products by Kiln's own kernels, into which their operands fuse. */
#ifndef KILN_ROUTINES_OWN_PRODUCT_H
#define KILN_ROUTINES_OWN_PRODUCT_H

#include "graph/build.h"

/* Of matrices that fit together, whose product has `shape`. */
node *own_product(node *x, node *y, const kiln_shape *shape);

#endif
