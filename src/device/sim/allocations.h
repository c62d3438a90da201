/* The global memory that `sim` knows of, and which of its bytes have been written. */
#ifndef KILN_DEVICE_SIM_ALLOCATIONS_H
#define KILN_DEVICE_SIM_ALLOCATIONS_H

#include "base/heap.h"
#include "device/back_end.h"
#include "device/sim/bitmap.h"

typedef struct {
    device_address start;
    size_t bytes;
    bitmap_word *written; /* NULL for memory of the user's, all of which counts as written. */
    bool is_freed;
} allocation;

/* So many freed allocations keep their addresses, so that a late use cannot land in a newer one. */
enum { QUARANTINE_LENGTH = 256 };

/* Zero is the empty set. */
typedef struct {
    void *tree;
    LIST(allocation) adopted; /* These may overlap. */
    allocation *quarantine[QUARANTINE_LENGTH];
    size_t freed_count;
} allocation_set;

kiln_status add_allocation(allocation_set *set, size_t bytes, device_address *address);
void free_allocation(allocation_set *set, device_address address);
kiln_status adopt_memory(allocation_set *set, device_address address, size_t bytes);
void disown_memory(allocation_set *set, device_address address, size_t bytes);

/* What `address` points into, or just past. It starts at 0 if there is nothing. */
allocation find_allocation(const allocation_set *set, device_address address);

static inline bool allocation_holds(const allocation *in, device_address address, size_t bytes) {
    return address - in->start <= in->bytes && bytes <= in->bytes - (address - in->start);
}

#endif
