/* Finds data races within a launch. Each cell of memory remembers its last write and up to two reads, each
 * stamped with its thread and a time that moves on whenever threads synchronise.
 *
 * Barriers are followed exactly. Flags are followed by the group: what it did before a fence counts as
 * published once it writes a flag, and as seen by any group that has read one. So a missing fence or flag
 * is caught, but waiting on the wrong flag is not. */
#ifndef KILN_DEVICE_SIM_RACES_H
#define KILN_DEVICE_SIM_RACES_H

#include "base/heap.h"
#include "device/interpreter/interpreter.h"

/* An access; 0 is none. */
typedef uint64_t stamp;

typedef struct {
    uint64_t began;     /* The time at which the group started. */
    uint64_t published; /* What it did before this time is published to the other groups. */
} group_record;

/* Zero, with the subgroup width set, is the start of a launch. */
typedef struct {
    int subgroup_width;
    uint64_t now;
    LIST(group_record) groups;
    struct {
        uint64_t began, barrier, subgroup_barriers[MAX_PACKS];
        uint64_t fence, device_fence; /* The last of any scope, and the last that reaches other groups. */
        uint64_t published;           /* Within the group. */
        uint64_t seen;                /* What had been published within it when it last read a flag. */
        bool has_read_global_flag;
    } group;
    struct stamp_page *pages;
    bool out_of_memory;
} launch_clock;

/* The accesses to one stretch of memory. Its pages of stamps are made when they are first needed. */
typedef struct {
    int cell_shift; /* The logarithm of the size of a cell. */
    bool is_global; /* Otherwise each group starts afresh. */
    struct stamp_page **pages;
} access_history;

kiln_status start_history(access_history *history, size_t bytes, int cell_bytes, bool is_global);
void free_history(access_history *unneeded);
void free_clock(launch_clock *unneeded);

void note_group(launch_clock *clock);
void note_barrier(launch_clock *clock);
void note_subgroup_barrier(launch_clock *clock, int subgroup);
void note_fence(launch_clock *clock, ir_scope scope);
/* A volatile or atomic access. */
void note_flag(launch_clock *clock, const program_site *site);

typedef struct {
    const program_site *site;
    int thread;
    size_t offset, bytes;
    const char *old, *stored; /* Of a store. */
} plain_access;

/* The earlier access that this one races with. If there is none, this one is recorded. */
stamp find_race(launch_clock *clock, access_history *history, const plain_access *access);
/* Any write to these bytes during the launch. */
stamp find_write(const access_history *history, size_t offset, size_t bytes);

int stamp_thread(stamp of);
int stamp_site(stamp of);
/* Counted in the order in which groups run. */
size_t stamp_group(const launch_clock *clock, stamp of);

#endif
