/* Contractions by a library that takes tensors with any strides. */
#ifndef KILN_ROUTINES_LIBRARY_CONTRACTION_H
#define KILN_ROUTINES_LIBRARY_CONTRACTION_H

#include "routines/contraction.h"

/* False if no library takes it. Otherwise the result, of these labels and this shape, is set, to NULL after a
 * failure. */
bool contract_by_library(const labelled operands[2], const label_list *labels, const kiln_shape *shape,
                         node **result);

#endif
