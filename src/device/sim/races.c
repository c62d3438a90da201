#include "device/sim/races.h"

#include <string.h>

/* From its low bits up, a stamp is a thread, a mark, a site and a time. */
enum { THREAD_BITS = 10, SITE_SHIFT = THREAD_BITS + 1, SITE_BITS = 17, TIME_SHIFT = SITE_SHIFT + SITE_BITS };
/* Marks a write that another thread made too, with the same value, so that either may read it. */
enum { AGREED = 1 << THREAD_BITS };

/* Each has pages of its own, so memory that is only written costs a third as much. */
typedef enum { LAST_WRITE, FIRST_READ, SECOND_READ, PLANE_COUNT } plane;

enum { PAGE_CELLS = 1024 };
typedef struct stamp_page {
    struct stamp_page *next;
    stamp cells[PAGE_CELLS];
} stamp_page;

int stamp_thread(stamp of) { return (int)(of & (AGREED - 1)); }
int stamp_site(stamp of) { return (int)(of >> SITE_SHIFT & ((1 << SITE_BITS) - 1)); }
static uint64_t stamp_time(stamp of) { return of >> TIME_SHIFT; }

size_t stamp_group(const launch_clock *clock, stamp of) {
    size_t low = 0, high = clock->groups.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(clock->groups.items[middle].began <= stamp_time(of) ? &low : &high) = middle;
    }
    return low;
}

/* ---- Time ---- */

void note_group(launch_clock *clock) {
    memset(&clock->group, 0, sizeof clock->group);
    clock->group.began = ++clock->now;
    if (!LIST_PUSH(&clock->groups, (group_record){.began = clock->now})) clock->out_of_memory = true;
}

void note_barrier(launch_clock *clock) { clock->group.barrier = ++clock->now; }

void note_subgroup_barrier(launch_clock *clock, int subgroup) {
    clock->group.subgroup_barriers[subgroup] = ++clock->now;
}

void note_fence(launch_clock *clock, ir_scope scope) {
    clock->group.fence = ++clock->now;
    if (scope != IR_SCOPE_GROUP) clock->group.device_fence = clock->now;
}

void note_flag(launch_clock *clock, const program_site *site) {
    bool is_global = site->buffer->declared.space == IR_SPACE_GLOBAL;
    if (site->op != IR_LOAD) {
        clock->group.published = clock->group.fence;
        if (is_global && !clock->out_of_memory)
            clock->groups.items[clock->groups.count - 1].published = clock->group.device_fence;
    }
    if (site->op == IR_STORE) return;
    clock->group.seen = clock->group.published;
    clock->group.has_read_global_flag |= is_global;
}

static int subgroup_of(const launch_clock *clock, int thread) {
    return thread >> __builtin_ctz(clock->subgroup_width);
}

/* Whether `earlier` is sure to be over when `thread` goes on, on any GPU. */
static inline bool is_ordered(const launch_clock *clock, const access_history *history, stamp earlier,
                              int thread) {
    if (!earlier) return true;
    uint64_t time = stamp_time(earlier);
    if (time < clock->group.began)
        return !history->is_global || (clock->group.has_read_global_flag &&
                                       time < clock->groups.items[stamp_group(clock, earlier)].published);
    int other = stamp_thread(earlier), subgroup = subgroup_of(clock, thread);
    return other == thread || time < clock->group.barrier || time < clock->group.seen ||
           (subgroup_of(clock, other) == subgroup && time < clock->group.subgroup_barriers[subgroup]);
}

/* ---- Cells ---- */

kiln_status start_history(access_history *history, size_t bytes, int cell_bytes, bool is_global) {
    size_t page_count = bytes / (size_t)cell_bytes / PAGE_CELLS + 1;
    *history = (access_history){__builtin_ctz(cell_bytes), is_global,
                                allocate_zeroed(page_count * PLANE_COUNT, sizeof(stamp_page *))};
    return history->pages ? KILN_OK : KILN_ERROR_MEMORY;
}

void free_history(access_history *unneeded) { free(unneeded->pages); }

void free_clock(launch_clock *unneeded) {
    for (stamp_page *page = unneeded->pages, *next; page; page = next) {
        next = page->next;
        free(page);
    }
    free(unneeded->groups.items);
}

static stamp stamp_at(const access_history *history, size_t cell, plane in) {
    const stamp_page *page = history->pages[cell / PAGE_CELLS * PLANE_COUNT + in];
    return page ? page->cells[cell % PAGE_CELLS] : 0;
}

static void put_stamp(launch_clock *clock, access_history *history, size_t cell, plane in, stamp put) {
    stamp_page **page = &history->pages[cell / PAGE_CELLS * PLANE_COUNT + in];
    if (!*page) {
        if (clock->out_of_memory || !(*page = allocate_zeroed(1, sizeof **page))) {
            clock->out_of_memory = true;
            return;
        }
        (*page)->next = clock->pages;
        clock->pages = *page;
    }
    (*page)->cells[cell % PAGE_CELLS] = put;
}

/* Of many readers it keeps the first, and the one that the fewest barriers would order along with it. */
static stamp read_cell(launch_clock *clock, access_history *history, size_t cell, stamp now) {
    int thread = stamp_thread(now);
    stamp write = stamp_at(history, cell, LAST_WRITE), first = stamp_at(history, cell, FIRST_READ);
    if (!is_ordered(clock, history, write, thread) && !(write & AGREED)) return write;
    if (is_ordered(clock, history, first, thread))
        put_stamp(clock, history, cell, FIRST_READ, now);
    else if (subgroup_of(clock, stamp_thread(first)) != subgroup_of(clock, thread) ||
             is_ordered(clock, history, stamp_at(history, cell, SECOND_READ), thread))
        put_stamp(clock, history, cell, SECOND_READ, now);
    return 0;
}

static stamp write_cell(launch_clock *clock, access_history *history, size_t cell, stamp now, bool changes) {
    int thread = stamp_thread(now);
    stamp write = stamp_at(history, cell, LAST_WRITE);
    if (!is_ordered(clock, history, write, thread)) {
        if (changes) return write;
        put_stamp(clock, history, cell, LAST_WRITE, write | AGREED);
        return 0;
    }
    for (plane in = FIRST_READ; in < PLANE_COUNT; in++)
        if (!is_ordered(clock, history, stamp_at(history, cell, in), thread))
            return stamp_at(history, cell, in);
    put_stamp(clock, history, cell, LAST_WRITE, now);
    return 0;
}

stamp find_race(launch_clock *clock, access_history *history, const plain_access *access) {
    stamp site = (stamp)access->site->number & ((1 << SITE_BITS) - 1);
    stamp now = clock->now << TIME_SHIFT | site << SITE_SHIFT | (stamp)access->thread, race = 0;
    size_t cell_bytes = (size_t)1 << history->cell_shift;
    for (size_t done = 0; done < access->bytes && !race; done += cell_bytes) {
        size_t cell = (access->offset + done) >> history->cell_shift;
        if (access->site->op == IR_LOAD) {
            race = read_cell(clock, history, cell, now);
            continue;
        }
        bool changes = !stamp_at(history, cell, LAST_WRITE) ||
                       memcmp(access->old + done, access->stored + done, cell_bytes) != 0;
        race = write_cell(clock, history, cell, now, changes);
    }
    return race;
}

stamp find_write(const access_history *history, size_t offset, size_t bytes) {
    stamp write = 0;
    for (size_t done = 0; done < bytes && !write; done += (size_t)1 << history->cell_shift)
        write = stamp_at(history, (offset + done) >> history->cell_shift, LAST_WRITE);
    return write;
}
