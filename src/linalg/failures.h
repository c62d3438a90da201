/* Finding the matrix of a batch on which a solver failed. These wait for the device. */
#ifndef KILN_LINALG_FAILURES_H
#define KILN_LINALG_FAILURES_H

#include "graph/node.h"

typedef struct {
    bool is_found;
    long long place;                    /* Along the last axis of the flags. */
    char name[sizeof(shape_text) + 32]; /* "the matrix", or "matrix (1, 2) of the batch". */
} matrix_failure;

/* `flags` has a vector of bools for each matrix. It finds the first that is true. */
kiln_status find_failure(node *flags, matrix_failure *found);

/* Refuses triangular factors that have a zero on their diagonal. */
kiln_status require_regular(node *factors);

#endif
