/* Hashing, and a hash table whose entries are the first member of the caller's own structs. */
#ifndef KILN_BASE_TABLE_H
#define KILN_BASE_TABLE_H

#include "base/arena.h"

static inline uint64_t hash_word(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
    return (hash ^ (hash >> 29)) + 0x2545f4914f6cdd1du;
}
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length);

typedef struct table_entry {
    struct table_entry *next;
    uint64_t hash;
} table_entry;

/* Zero is the empty table. With `memory` set its buckets live in that arena, otherwise on the heap. */
typedef struct {
    arena *memory;
    table_entry **buckets;
    size_t bucket_count, count;
} table;

typedef bool (*entry_matcher)(const void *entry, const void *key);

void *table_find(const table *in, uint64_t hash, entry_matcher matches, const void *key);
/* Cannot fail for a table in an arena. */
kiln_status table_insert(table *into, table_entry *entry, uint64_t hash);
void table_remove(table *from, table_entry *entry);
/* Frees a heap table's buckets; the entries are the caller's. */
void free_table(table *unneeded);

#endif
