/* Sums of products of two arrays whose axes carry labels, as in einsum. */
#ifndef KILN_ROUTINES_CONTRACTION_H
#define KILN_ROUTINES_CONTRACTION_H

#include "graph/build.h"

/* A label for each letter, and for each axis that an ellipsis can stand for. */
enum { LETTER_COUNT = 52, LABEL_COUNT = LETTER_COUNT + KILN_MAX_RANK };

__extension__ typedef unsigned __int128 label_set;

static inline label_set only_label(int label) { return (label_set)1 << label; }
static inline bool has_label(label_set set, int label) { return set >> label & 1; }

/* One for each axis. */
typedef struct {
    uint8_t count, at[KILN_MAX_RANK];
} label_list;

label_set set_of_labels(const label_list *list);

/* No label is there twice. */
typedef struct {
    node *value;
    label_list labels;
} labelled;

/* With its axes in another order. It passes NULL on. */
node *in_label_order(labelled x, const label_list *order);

/* Sums over the labels that are not `kept`, each of which both must have, at one extent. The kept axes, at
 * most KILN_MAX_RANK, come in the order that costs least. It is an operation with derivatives, and passes
 * NULL on. */
labelled contract_labelled(labelled x, labelled y, label_set kept);
/* The same, to a given order. */
node *contract_to(labelled x, labelled y, const label_list *result);

#endif
