/* NumPy's notation for einsum. */
#ifndef KILN_ARRAY_EINSUM_NOTATION_H
#define KILN_ARRAY_EINSUM_NOTATION_H

#include "routines/contraction.h"

/* Gives a label to each axis of the operands and of the result. Those of an ellipsis count from its end. */
kiln_status read_einsum_notation(const char *subscripts, int count, node *const *operands, label_list *labels,
                                 label_list *result);

/* "'i'", or "axis -1 of the ellipsis". */
typedef struct {
    char text[40];
} label_text;
label_text show_label(int label);

#endif
