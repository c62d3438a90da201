/* An array's text: brackets, line breaks and elisions, as NumPy 2 lays them out. */
#ifndef KILN_IO_LAYOUT_H
#define KILN_IO_LAYOUT_H

#include "base/text.h"
#include "kiln/files.h"

/* How many elements are shown at each end of an axis that is cut short. */
enum { EDGE_ITEMS = 3 };

/* The shape of the elements that are shown: in a long array, only the ends of each long axis. */
kiln_shape shown_shape(const kiln_shape *shape);
/* `shown` holds those elements, row-major. */
kiln_status append_array(text *out, const void *shown, const kiln_shape *shape, kiln_dtype dtype,
                         kiln_style style);
/* As Python writes a tuple: "()", "(3,)", "(3, 4)". */
void append_extents(text *out, const kiln_shape *shape);

#endif
