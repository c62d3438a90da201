/* Host memory. All of Kiln's goes through here, and is released with free(). */
#ifndef KILN_BASE_HEAP_H
#define KILN_BASE_HEAP_H

#include "base/common.h"

#include <stdlib.h>

/* Each returns NULL with KILN_ERROR_MEMORY set. A failed `reallocate` leaves the old block whole. */
void *allocate(size_t bytes);
void *allocate_zeroed(size_t count, size_t size);
void *allocate_aligned(size_t alignment, size_t bytes);
void *reallocate(void *block, size_t bytes);
char *duplicate_string(const char *string);

/* A growable array on the heap. Zero is the empty list; free `items` when done. */
#define LIST(type)              \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }
/* These are false, with the error set, when memory runs out. */
#define LIST_RESERVE(list, wanted)   \
    ((wanted) <= (list)->capacity || \
     grow_list(&(list)->items, &(list)->capacity, wanted, ITEM_SIZE((list)->items)))
#define LIST_PUSH(list, item) \
    (LIST_RESERVE(list, (list)->count + 1) && ((list)->items[(list)->count++] = (item), true))

bool grow_list(void *items_field, size_t *capacity, size_t wanted, size_t item_size);

#endif
