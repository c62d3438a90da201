/* Writes. Each takes the held reference of a cell, and leaves it pointing at the new value: in the same
 * memory when nothing else needs the old one. A failure leaves the value as it was.
 *
 * A write may change what nodes read that the current call made from the old value, unless they are held. */
#ifndef KILN_SCHEDULE_WRITE_H
#define KILN_SCHEDULE_WRITE_H

#include "graph/node.h"

/* `region` is over the row-major order of the value, taken as elements of the source's type, and repeats no
 * element. `source` has its shape, and the value's device. */
kiln_status write_region(node **value, const layout *region, node *source);

/* Makes the value a dense stored node that nothing else reads, so that a kernel can change it freely. */
kiln_status make_exclusive(node **value);
/* The same for a part, so that writing a stored source to it needs no memory. */
kiln_status make_region_exclusive(node **value, layout region);
/* `make_exclusive`, which then gives the value in one dimension as `dtype`. The `kept` nodes stay as they
 * are. */
node *open_for_writing(node **value, kiln_dtype dtype, int count, node *const *kept);

#endif
