/* Choosing which operands of an einsum to multiply first. */
#ifndef KILN_ARRAY_EINSUM_ORDER_H
#define KILN_ARRAY_EINSUM_ORDER_H

#include "routines/contraction.h"

enum { MOST_EINSUM_OPERANDS = 64 };

typedef struct {
    int count;
    label_set operands[MOST_EINSUM_OPERANDS], result;
    int64_t extents[LABEL_COUNT];
} einsum_network;

/* The product of two operands takes the place of the first, and keeps these labels. */
typedef struct {
    int first, second;
    label_set kept;
} einsum_step;

/* Fills `count - 1` steps, which leave the result in place 0. For up to 8 operands they make the fewest
 * multiplications possible; for more, the choice is greedy. */
void choose_einsum_order(const einsum_network *of, einsum_step *steps);

int count_labels(label_set labels);

#endif
