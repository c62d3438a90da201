/* Bringing the outcome of checks on the device to the host, with one wait for several. */
#ifndef KILN_SPARSE_CHECKS_H
#define KILN_SPARSE_CHECKS_H

#include "graph/build.h"

enum { MOST_CHECKS = 4 };

/* Copies 0-d values to an array of `dtype`. */
kiln_status fetch_numbers(int count, node *const *numbers, kiln_dtype dtype, void *results);
/* The first place where each of these vectors of one length is true, or else that length. */
kiln_status find_first_true(int count, node *const *masks, int64_t *firsts);

#endif
