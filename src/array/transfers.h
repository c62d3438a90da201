/* Moving the values of nodes between the host and devices. */
#ifndef KILN_ARRAY_TRANSFERS_H
#define KILN_ARRAY_TRANSFERS_H

#include "graph/build.h"

node *node_from_host(device *owner, const void *data, const kiln_shape *shape, kiln_dtype dtype);
/* Evaluates `value` and waits for it. Other threads run meanwhile. */
kiln_status node_to_host(node *value, void *data);
/* `value` itself if it is there already. */
node *move_to_device(node *value, device *owner);

#endif
