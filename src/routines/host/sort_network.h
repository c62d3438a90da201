/* Sorts several rows of records at once, one in each lane of a vector, so that no comparison needs a branch
 * or a shuffle. Records are compared whole, as unsigned numbers. */
#ifndef KILN_ROUTINES_HOST_SORT_NETWORK_H
#define KILN_ROUTINES_HOST_SORT_NETWORK_H

#include <stdint.h>

/* How many rows of this length it takes at once; 0 if a radix sort would be faster. */
int64_t rows_in_network(int64_t length, int64_t record_bytes);
/* The rows lie end to end. `spare` has room for them all, and starts on a cache line. */
void sort_by_network(char *rows, char *spare, int64_t length, int64_t record_bytes);

#endif
