#include "base/table.h"

#include "base/heap.h"

#include <string.h>

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length) {
    const char *at = bytes;
    uint64_t word;
    hash = hash_word(hash, length);
    for (; length >= sizeof word; at += sizeof word, length -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = hash_word(hash, word);
    }
    word = 0;
    if (length) memcpy(&word, at, length);
    return hash_word(hash, word);
}

static table_entry **bucket_of(const table *in, uint64_t hash) {
    return &in->buckets[(hash ^ (hash >> 32)) & (in->bucket_count - 1)];
}

static void link_entry(table *into, table_entry *entry) {
    table_entry **bucket = bucket_of(into, entry->hash);
    entry->next = *bucket;
    *bucket = entry;
}

void *table_find(const table *in, uint64_t hash, entry_matcher matches, const void *key) {
    if (!in->count) return NULL;
    for (table_entry *entry = *bucket_of(in, hash); entry; entry = entry->next)
        if (entry->hash == hash && matches(entry, key)) return entry;
    return NULL;
}

static kiln_status grow_table(table *full) {
    table grown = *full;
    grown.bucket_count = full->bucket_count ? full->bucket_count * 4 : 32;
    grown.buckets = full->memory ? NEW_ARRAY(full->memory, table_entry *, grown.bucket_count)
                                 : allocate_zeroed(grown.bucket_count, sizeof(table_entry *));
    if (!grown.buckets) return KILN_ERROR_MEMORY;
    for (size_t i = 0; i < full->bucket_count; i++)
        for (table_entry *entry = full->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            link_entry(&grown, entry);
        }
    table_entry **outgrown = full->buckets;
    full->buckets = grown.buckets;
    full->bucket_count = grown.bucket_count;
    if (!full->memory) free(outgrown);
    return KILN_OK;
}

kiln_status table_insert(table *into, table_entry *entry, uint64_t hash) {
    if (into->count == into->bucket_count) TRY(grow_table(into));
    entry->hash = hash;
    link_entry(into, entry);
    into->count++;
    return KILN_OK;
}

void table_remove(table *from, table_entry *entry) {
    table_entry **link = bucket_of(from, entry->hash);
    while (*link != entry) link = &(*link)->next;
    *link = entry->next;
    from->count--;
}

void free_table(table *unneeded) {
    free(unneeded->buckets);
    *unneeded = (table){0};
}
