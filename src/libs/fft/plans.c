/* Each device keeps its most recently used plans. */
#include "base/error.h"
#include "base/heap.h"
#include "device/locks.h"
#include "libs/fft/fft.h"

#include <string.h>

enum { MOST_PLANS = 32 };

typedef struct {
    fft_call made_for;
    fft_plan plan;
    int fork_depth; /* The threads that a plan uses are not in a child process. */
    uint64_t last_use;
} cached_plan;

typedef struct plan_cache {
    library_cache known_to_pool;
    const device *owner;
    struct plan_cache *next;
    uint64_t uses;
    cached_plan entries[MOST_PLANS]; /* A free one has never been used. */
} plan_cache;

/* The pool empties a cache with the device's lock held, so nothing under this one may take that. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static plan_cache *_Atomic first_cache;

const fft_library *find_fft_library(const device *user, kiln_dtype precision) {
    switch (abilities_of(user)->libraries) {
    case LIBRARIES_HOST: return open_fftw(user, precision);
    case LIBRARIES_NVIDIA: return open_cufft(user);
    case LIBRARIES_AMD: return open_hipfft(user);
    default: return NULL;
    }
}

static void evict(cached_plan *entry) {
    if (entry->last_use) entry->made_for.library->destroy_plan(&entry->made_for, &entry->plan);
    entry->last_use = 0;
}

static kiln_status empty_cache(const library_site *site, void *context) {
    (void)site;
    plan_cache *cache = context;
    pthread_mutex_lock(&lock);
    for (int i = 0; i < MOST_PLANS; i++) evict(&cache->entries[i]);
    pthread_mutex_unlock(&lock);
    return KILN_OK;
}

static plan_cache *cache_of(const device *owner) {
    plan_cache *found = first_cache;
    while (found && found->owner != owner) found = found->next;
    return found;
}

static kiln_status start_cache(device *owner) {
    plan_cache *cache = allocate_zeroed(1, sizeof *cache);
    if (!cache) return KILN_ERROR_MEMORY;
    cache->known_to_pool.empty = empty_cache;
    cache->owner = owner;
    cache->next = first_cache;
    first_cache = cache;
    add_library_cache(owner, &cache->known_to_pool);
    return KILN_OK;
}

static bool serves(const cached_plan *entry, const fft_call *call) {
    return entry->last_use && entry->fork_depth == fork_depth &&
           (entry->made_for.input - call->input) % (size_t)call->library->alignment == 0 &&
           !memcmp(&entry->made_for.problem, &call->problem, sizeof call->problem);
}

static kiln_status find_plan(const library_site *site, const fft_call *call, const fft_plan **found) {
    plan_cache *cache = cache_of(stream_device(site->on));
    if (!cache) return fail_internally("a transform is run on a device that has not prepared it");
    cached_plan *chosen = cache->entries, *end = chosen + MOST_PLANS, *each = chosen;
    for (; each < end && !serves(each, call); each++)
        if (each->last_use < chosen->last_use) chosen = each;
    if (each < end) {
        chosen = each;
    } else {
        evict(chosen);
        *chosen = (cached_plan){.made_for = *call, .fork_depth = fork_depth};
        TRY(call->library->make_plan(site, call, &chosen->plan));
    }
    chosen->last_use = ++cache->uses;
    *found = &chosen->plan;
    return KILN_OK;
}

typedef struct {
    const fft_call *call;
    size_t work_bytes;
} preparation;

static kiln_status measure_work(const library_site *site, void *context) {
    preparation *asked = context;
    const fft_plan *plan = NULL;
    pthread_mutex_lock(&lock);
    kiln_status status = find_plan(site, asked->call, &plan);
    if (plan) asked->work_bytes = plan->work_bytes;
    pthread_mutex_unlock(&lock);
    return status;
}

kiln_status prepare_fft(stream *on, const fft_call *call, size_t *work_bytes) {
    device *owner = stream_device(on);
    if (!cache_of(owner)) TRY(start_cache(owner));
    preparation asked = {call, 0};
    error_checkpoint before;
    set_error_checkpoint(&before);
    /* cuFFT may call a lack of memory an internal error, so any failure gets a second try with more. */
    if (consult_library(on, measure_work, &asked) != KILN_OK) {
        return_to_error_checkpoint(&before);
        release_spare_memory(owner);
        TRY(consult_library(on, measure_work, &asked));
    }
    *work_bytes = asked.work_bytes;
    return KILN_OK;
}

/* Finding room for the work space may have cost the plan, which is then made again. */
static kiln_status run_fft(const library_site *site, const void *arguments) {
    const fft_call *call = arguments;
    const fft_plan *plan = NULL;
    pthread_mutex_lock(&lock);
    kiln_status status = find_plan(site, call, &plan);
    if (status == KILN_OK) status = call->library->execute(site, call, plan);
    pthread_mutex_unlock(&lock);
    return status;
}

library_call as_library_call(const fft_call *call) {
    return (library_call){call->library->name, run_fft, call, sizeof *call};
}
