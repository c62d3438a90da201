/* Writing through a view. */
#ifndef KILN_ARRAY_ASSIGN_H
#define KILN_ARRAY_ASSIGN_H

#include "array/handle.h"

/* `source` as the target's type and on its device, refusing a target that cannot be written. Its shape is its
 * own, less any leading axes of extent 1 beyond `rank`. */
node *read_source(const array_view *target, kiln_arg source, int rank);
kiln_status assign_to_view(const array_view *target, kiln_arg source);

#endif
