/* What a profile has gathered. */
#ifndef KILN_PROFILE_TIMELINE_H
#define KILN_PROFILE_TIMELINE_H

#include "base/heap.h"
#include "base/table.h"
#include "base/text.h"

typedef enum {
    WORK_KERNEL,
    WORK_LIBRARY_KERNEL,
    WORK_COPY,
    WORK_COMPILATION,
    WORK_RANGE,
    WORK_KIND_COUNT
} work_kind;

/* What tells one kind of work from another. */
typedef struct {
    work_kind kind;
    const char *name, *caption, *place; /* The place is a device's name, or "host". */
} work_key;

typedef struct {
    table_entry entry;
    work_key key;
    uint64_t calls;
    double seconds, bytes;
} work_total;

typedef struct {
    const work_total *of;
    double start, seconds; /* By the host's clock. */
    int64_t bytes;
    int lane; /* A stream's number on a device, and a thread's id on the host. */
} work_span;

/* These bound the memory of a long run. Past them captions are left out, and then spans are. */
enum { MOST_CAPTIONED_TOTALS = 4096, MOST_SPANS = 1 << 20 };

typedef struct {
    arena memory;
    table by_key;
    ARENA_LIST(work_total *) totals;
    LIST(work_span) spans;
    uint64_t lost_span_count;
    bool keeps_spans;
    double start, end;
} timeline;

/* NULL if memory ran out. */
work_total *find_total(timeline *in, work_key key);
void add_span(timeline *to, work_total *of, work_span span);
void free_timeline(timeline *unneeded);

void write_profile_table(timeline *from, text *out);
/* In the Trace Event Format, which Perfetto and Chrome open. */
void write_profile_trace(const timeline *from, text *out);

/* profile.c. Adds work that was timed elsewhere to the profile, if one is being taken. */
void add_to_profile(work_key key, work_span span);

#endif
