/* Every allocation from the driver is a slab of equal blocks: many small ones, or one large one. */
#include "base/letters.h"
#include "base/settings.h"
#include "base/shortage.h"
#include "base/text.h"
#include "device/library_calls.h"
#include "device/state.h"

#include <stdio.h>
#include <string.h>

enum {
    BLOCK_UNIT = 256,
    LARGEST_SMALL_BLOCK = 256 << 10,
    SLAB_BYTES = 2 << 20,
    MAX_SLAB_BLOCKS = 256,
    /* Each doubling of size has 2^bits classes, so rounding wastes under 12.5% and under 0.8%. */
    SMALL_CLASS_BITS = 3,
    LARGE_CLASS_BITS = 7,
    CLASS_COUNT = 33 << LARGE_CLASS_BITS,
    /* The pool may always keep this much idle, and never more than so many times the peak on top of it. */
    LEAST_IDLE_ALLOWANCE = 64 << 20,
    MOST_IDLE_PEAKS = 8,
    BUSY_BLOCKS_PER_STREAM = 4
};
#define LARGEST_BLOCK ((size_t)1 << 47)

typedef struct size_class {
    ring with_room; /* Slabs that have a free block. */
    bool was_trimmed;
} size_class;

typedef struct slab {
    ring in_class, in_idle;
    size_class *class; /* NULL if it is not to be reused. */
    size_t bytes;
    int blocks_in_use;
    buffer *first_free;
    buffer blocks[];
} slab;

#define SLAB_OF(link, field) ((slab *)(void *)((char *)(link)-offsetof(slab, field)))

static void start_ring(ring *head) { *head = (ring){head, head}; }

static void join_ring(ring *head, ring *link) {
    *link = (ring){head, head->next};
    head->next = link->next->previous = link;
}

static void leave_ring(ring *link) {
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a slab leaves its ring before it is freed. */
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

/* ---- Settings ---- */

/* 0 if the unit is unknown. */
static double unit_bytes(const char *unit, size_t device_bytes) {
    static const char *const units[][3] = {
        {"K", "KiB", "kB"}, {"M", "MiB", "MB"}, {"G", "GiB", "GB"}, {"T", "TiB", "TB"}};
    if (!*unit || is_same_word(unit, "B")) return 1;
    if (!strcmp(unit, "%")) return (double)device_bytes / 100;
    double binary = 1, decimal = 1;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        binary *= 1024;
        decimal *= 1000;
        if (is_same_word(unit, units[i][0]) || is_same_word(unit, units[i][1])) return binary;
        if (is_same_word(unit, units[i][2])) return decimal;
    }
    return 0;
}

static kiln_status read_limit(size_t device_bytes, size_t *limit) {
    const char *given = setting("KILN_MEMORY_LIMIT"), *unit;
    *limit = device_bytes < LARGEST_BLOCK ? device_bytes : LARGEST_BLOCK;
    if (!given) return KILN_OK;
    double bytes = parse_double(given, &unit);
    bytes *= unit_bytes(unit + strspn(unit, " "), device_bytes);
    if (!(bytes >= 1))
        return fail(KILN_ERROR_VALUE,
                    cause("KILN_MEMORY_LIMIT is \"%.64s\", which is not an amount of memory", given),
                    "Give a number of bytes, a size such as 8GiB, or a share of the device such as 50%.");
    if (bytes < (double)*limit) *limit = (size_t)bytes;
    return KILN_OK;
}

kiln_status start_pool(device *owner) {
    pool *p = &owner->memory;
    int is_off = false;
    TRY(read_choice("KILN_POOL", (const char *[]){[false] = "on", [true] = "off", NULL}, &is_off));
    p->is_off = is_off || owner->abilities.checks_accesses;
    TRY(read_limit(owner->abilities.memory_bytes, &p->limit));
    p->classes = allocate_zeroed(CLASS_COUNT, sizeof *p->classes);
    start_ring(&p->idle);
    return p->classes ? KILN_OK : KILN_ERROR_MEMORY;
}

/* ---- Slabs ---- */

static size_class *find_class(pool *p, size_t bytes, size_t *block_bytes) {
    size_t last_unit = bytes ? (bytes - 1) / BLOCK_UNIT : 0;
    int bits = bytes <= LARGEST_SMALL_BLOCK ? SMALL_CLASS_BITS : LARGE_CLASS_BITS;
    int shift = (int)larger(0, bit_length(last_unit) - 1 - bits);
    *block_bytes = (((last_unit >> shift) + 1) << shift) * BLOCK_UNIT;
    size_class *class = &p->classes[((size_t)shift << bits) + (last_unit >> shift)];
    if (!class->with_room.next) start_ring(&class->with_room);
    return class;
}

static void release_slab(device *owner, slab *unneeded) {
    if (!is_lost_to_fork(owner)) owner->driver->release(owner->native, unneeded->blocks[0].address);
    owner->memory.held -= unneeded->bytes;
    free(unneeded);
}

static void trim_idle(device *owner, size_t kept_bytes) {
    pool *p = &owner->memory;
    while (p->idle_bytes > kept_bytes) {
        slab *oldest = SLAB_OF(p->idle.previous, in_idle);
        leave_ring(&oldest->in_idle);
        leave_ring(&oldest->in_class);
        oldest->class->was_trimmed = true;
        p->idle_bytes -= oldest->bytes;
        release_slab(owner, oldest);
    }
}

/* Sizes that keep growing never come back, so the pool keeps about as much as was once in use. A loop over
 * many sizes does come back for what was trimmed, and each time the pool learns to keep that much more. */
static void trim_before_growing(device *owner, size_class *class, size_t bytes) {
    pool *p = &owner->memory;
    if (class->was_trimmed) p->regret += bytes;
    class->was_trimmed = false;
    int64_t wanted = smaller((int64_t)(p->peak + p->regret), (int64_t)p->peak * MOST_IDLE_PEAKS);
    trim_idle(owner, (size_t)smaller(LEAST_IDLE_ALLOWANCE + wanted, (int64_t)p->limit / 2));
}

/* KILN_ERROR_MEMORY may come without an error set. */
static kiln_status make_slab(device *owner, size_t block_bytes, size_t block_count, slab **made) {
    pool *p = &owner->memory;
    size_t bytes = block_bytes * block_count;
    if (bytes > p->limit - p->held) return KILN_ERROR_MEMORY;
    slab *fresh = allocate_zeroed(1, sizeof *fresh + block_count * sizeof(buffer));
    if (!fresh) return KILN_ERROR_MEMORY;
    device_address address;
    kiln_status status = owner->driver->allocate(owner->native, bytes, &address);
    if (status != KILN_OK) {
        free(fresh);
        return status;
    }
    for (size_t i = block_count; i-- > 0;) {
        fresh->blocks[i] = (buffer){.owner = owner,
                                    .address = address + i * block_bytes,
                                    .slab = fresh,
                                    .next_free = fresh->first_free};
        start_uses(&fresh->blocks[i]);
        fresh->first_free = &fresh->blocks[i];
    }
    fresh->bytes = bytes;
    p->held += bytes;
    *made = fresh;
    return KILN_OK;
}

static const char *readable_size(char spelling[static 32], size_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = (bit_length(bytes | 1) - 1) / 10;
    size_t tenths = (size_t)((double)bytes / (double)((size_t)1 << 10 * unit) * 10 + 0.5);
    if (unit)
        snprintf(spelling, 32, "%zu.%zu %s", tenths / 10, tenths % 10, units[unit]);
    else
        snprintf(spelling, 32, "%zu bytes", bytes);
    return spelling;
}
#define READABLE(bytes) readable_size((char[32]){0}, bytes)

static kiln_status fail_for_memory(const device *owner, size_t bytes) {
    const pool *p = &owner->memory;
    bool is_limited = p->limit < owner->abilities.memory_bytes;
    return fail(
        KILN_ERROR_MEMORY,
        cause("out of memory on %s: %s (%zu bytes) was asked for, with %s in use of the device's %s%s%s",
              owner->name, READABLE(bytes), bytes, READABLE(p->in_use),
              READABLE(owner->abilities.memory_bytes), is_limited ? ", which KILN_MEMORY_LIMIT cuts to " : "",
              is_limited ? READABLE(p->limit) : ""),
        is_limited ? "Free some arrays, work on smaller pieces, or raise KILN_MEMORY_LIMIT."
                   : "Free some arrays, or work on smaller pieces. Other programs may hold the rest.");
}

void add_library_cache(device *owner, library_cache *added) {
    take_lock(&owner->lock);
    added->next = owner->memory.caches;
    owner->memory.caches = added;
    drop_lock(&owner->lock);
}

static void release_spares(device *owner) {
    trim_idle(owner, 0);
    for (library_cache *each = owner->memory.caches; each; each = each->next)
        consult_library(&owner->streams[0], each->empty, each);
}

void release_spare_memory(device *owner) {
    take_lock(&owner->lock);
    release_spares(owner);
    drop_lock(&owner->lock);
}

/* When memory is short, it empties the pool and the libraries' caches, and asks for the one block alone. */
static kiln_status obtain_slab(device *owner, size_t bytes, size_t block_bytes, size_t block_count,
                               slab **obtained) {
    error_checkpoint checkpoint;
    set_error_checkpoint(&checkpoint);
    kiln_status status = make_slab(owner, block_bytes, block_count, obtained);
    if (status != KILN_ERROR_MEMORY) return status;
    return_to_error_checkpoint(&checkpoint);
    release_spares(owner);
    status = make_slab(owner, block_bytes, 1, obtained);
    bool is_hosts_fault =
        owner->driver->is_gpu && failure_count() != checkpoint.failure_count && ran_out_of_host_memory();
    return status == KILN_ERROR_MEMORY && !is_hosts_fault ? fail_for_memory(owner, bytes) : status;
}

/* Puts first in the slab a block for which the stream need not wait, if it sees one. */
static bool bring_forward(slab *from, const stream *on, int *looks_left) {
    for (buffer **link = &from->first_free; *link && (*looks_left)-- > 0; link = &(*link)->next_free) {
        buffer *block = *link;
        if (!is_reusable_at_once(on, block)) continue;
        *link = block->next_free;
        block->next_free = from->first_free;
        from->first_free = block;
        return true;
    }
    return false;
}

/* Reusing what another stream has freed waits for all of that stream's work, which would end their overlap.
 * So a class may grow by a few blocks for each stream first. NULL means that it should. */
static slab *choose_slab(const size_class *class, const stream *on) {
    const ring *head = &class->with_room;
    int stream_count = on->owner->stream_count, looks_left = BUSY_BLOCKS_PER_STREAM * stream_count;
    for (ring *link = head->next; link != head; link = link->next) {
        if (stream_count == 1 || bring_forward(SLAB_OF(link, in_class), on, &looks_left))
            return SLAB_OF(link, in_class);
        if (looks_left <= 0) return SLAB_OF(head->previous, in_class);
    }
    return NULL;
}

static kiln_status find_room(const stream *on, size_t bytes, slab **found) {
    device *owner = on->owner;
    pool *p = &owner->memory;
    if (bytes > p->limit) return fail_for_memory(owner, bytes);
    if (p->is_off) return obtain_slab(owner, bytes, bytes, 1, found);
    size_t block_bytes;
    size_class *class = find_class(p, bytes, &block_bytes);
    if ((*found = choose_slab(class, on))) {
        if ((*found)->blocks_in_use) return KILN_OK;
        leave_ring(&(*found)->in_idle);
        p->idle_bytes -= (*found)->bytes;
        return KILN_OK;
    }
    size_t count = block_bytes > LARGEST_SMALL_BLOCK
                       ? 1
                       : (size_t)smaller(MAX_SLAB_BLOCKS, SLAB_BYTES / (int64_t)block_bytes);
    /* Under a tight limit, the unused blocks of a few slabs must not be what runs it out. */
    if (block_bytes * count > p->limit / 256) count = 1;
    trim_before_growing(owner, class, block_bytes * count);
    TRY(obtain_slab(owner, bytes, block_bytes, count, found));
    (*found)->class = class;
    join_ring(&class->with_room, &(*found)->in_class);
    return KILN_OK;
}

/* ---- Blocks ---- */

kiln_status take_from_pool(const stream *on, size_t bytes, buffer **taken) {
    pool *p = &on->owner->memory;
    slab *from = NULL;
    TRY(find_room(on, bytes, &from));
    buffer *block = from->first_free;
    from->first_free = block->next_free;
    from->blocks_in_use++;
    if (!from->first_free && from->class) leave_ring(&from->in_class);
    block->bytes = bytes;
    p->in_use += bytes;
    if (p->in_use > p->peak) p->peak = p->in_use;
    if (p->in_use > p->recent_peak) p->recent_peak = p->in_use;
    *taken = block;
    return KILN_OK;
}

void return_to_pool(buffer *unneeded) {
    pool *p = &unneeded->owner->memory;
    slab *home = unneeded->slab;
    p->in_use -= unneeded->bytes;
    if (!home->class) {
        release_slab(unneeded->owner, home);
        return;
    }
    if (!home->first_free) join_ring(&home->class->with_room, &home->in_class);
    unneeded->next_free = home->first_free;
    home->first_free = unneeded;
    if (--home->blocks_in_use) return;
    join_ring(&p->idle, &home->in_idle);
    p->idle_bytes += home->bytes;
}
