/* Memory that is freed all at once. Work on an arena runs inside `with_arena`, so allocation never returns
 * NULL: running out leaves the work at once. Such work must own nothing outside the arena, and hold no
 * lock, that the caller of `with_arena` will not release. */
#ifndef KILN_BASE_ARENA_H
#define KILN_BASE_ARENA_H

#include "base/common.h"

/* Zero is the empty arena. */
typedef struct {
    struct arena_block *blocks;
    char *next, *end;
    struct arena_exit *exit;
} arena;

/* Gives the status of `work`, or of the failure that left it. Calls may nest. It frees nothing. */
kiln_status with_arena(arena *memory, kiln_status (*work)(arena *memory, void *context), void *context);
/* Leaves the innermost `with_arena` of this arena with a status whose error is already set. */
_Noreturn void leave_arena(arena *memory, kiln_status status);
void free_arena(arena *memory);

/* Zeroed, and aligned for any type. */
void *arena_allocate(arena *memory, size_t count, size_t size);
void *arena_copy(arena *memory, const void *from, size_t bytes);
char *arena_string(arena *memory, const char *from, size_t length);
char *arena_format(arena *memory, const char *format, ...) PRINTF_LIKE(2, 3);

#define NEW(memory, type) ((type *)arena_allocate(memory, 1, sizeof(type)))
#define NEW_ARRAY(memory, type, count) ((type *)arena_allocate(memory, count, sizeof(type)))

/* A growable array in an arena. Zero is the empty list. */
#define ARENA_LIST(type)     \
    struct {                 \
        type *items;         \
        int count, capacity; \
    }
/* `item` must not itself push onto the same list. */
#define ARENA_PUSH(memory, list, item)                                                                  \
    ((list)->items =                                                                                    \
         arena_grow(memory, (list)->items, (list)->count, &(list)->capacity, ITEM_SIZE((list)->items)), \
     (list)->items[(list)->count] = (item), (void)(list)->count++)

void *arena_grow(arena *memory, void *items, int count, int *capacity, size_t item_size);

#endif
