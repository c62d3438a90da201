#include "profile/timeline.h"

#include <string.h>

static uint64_t hash_key(const work_key *key) {
    uint64_t hash = hash_bytes(key->kind, key->name, strlen(key->name));
    return hash_bytes(hash, key->caption, strlen(key->caption));
}

static bool has_key(const void *entry, const void *wanted) {
    const work_key *a = &((const work_total *)entry)->key, *b = wanted;
    return a->kind == b->kind && !strcmp(a->name, b->name) && !strcmp(a->caption, b->caption) &&
           !strcmp(a->place, b->place);
}

typedef struct {
    timeline *in;
    work_key key;
    work_total *made;
} new_total;

static const char *keep(arena *memory, const char *string) {
    return arena_string(memory, string, strlen(string));
}

static kiln_status add_total(arena *memory, void *context) {
    new_total *wanted = context;
    const work_key *key = &wanted->key;
    work_total *made = NEW(memory, work_total);
    made->key =
        (work_key){key->kind, keep(memory, key->name), keep(memory, key->caption), keep(memory, key->place)};
    ARENA_PUSH(memory, &wanted->in->totals, made);
    wanted->in->by_key.memory = memory;
    TRY(table_insert(&wanted->in->by_key, &made->entry, hash_key(key)));
    wanted->made = made;
    return KILN_OK;
}

work_total *find_total(timeline *in, work_key key) {
    new_total wanted = {in, key, table_find(&in->by_key, hash_key(&key), has_key, &key)};
    if (wanted.made) return wanted.made;
    if (in->totals.count >= MOST_CAPTIONED_TOTALS && *key.caption)
        return find_total(in, (work_key){key.kind, key.name, "", key.place});
    with_arena(&in->memory, add_total, &wanted);
    return wanted.made;
}

void add_span(timeline *to, work_total *of, work_span span) {
    of->calls++;
    of->seconds += span.seconds;
    of->bytes += (double)span.bytes;
    span.of = of;
    if (to->keeps_spans && (to->spans.count == MOST_SPANS || !LIST_PUSH(&to->spans, span)))
        to->lost_span_count++;
}

void free_timeline(timeline *unneeded) {
    free_arena(&unneeded->memory);
    free(unneeded->spans.items);
    *unneeded = (timeline){0};
}
