#include "graph/call.h"

#include "base/heap.h"
#include "graph/node.h"
#include "graph/recording.h"
#include "profile/profile.h"

#include <pthread.h>
#include <string.h>

static pthread_mutex_t graph_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local call *innermost;
static _Thread_local errand *first_errand;

void pause_call(void) { pthread_mutex_unlock(&graph_lock); }

void resume_call(void) { pthread_mutex_lock(&graph_lock); }

static _Thread_local int fork_guards_passed;

static void lock_for_fork(void) {
    if (fork_guards_passed++ == 0 && !innermost) resume_call();
}

static void unlock_after_fork(void) {
    if (--fork_guards_passed == 0 && !innermost) pause_call();
}

/* Handlers run in reverse, so registering last takes this lock before the device layer's, as calls do. */
void guard_against_fork(void) { pthread_atfork(lock_for_fork, unlock_after_fork, unlock_after_fork); }

static void prepare_process(void) {
    guard_against_fork();
    follow_profile_setting();
}

void begin_call(call *starting, const char *function) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    call *outer = innermost;
    if (!outer) {
        pthread_once(&once, prepare_process);
        resume_call();
        starting->callers_floats = enter_default_floats();
    }
    starting->function = outer ? outer->function : function;
    starting->outer = outer;
    starting->failures_before = outer ? outer->failures_before : failure_count();
    starting->count = 0;
    starting->capacity = CALL_INLINE_NODES;
    starting->nodes = starting->inline_nodes;
    innermost = starting;
}

void run_after_calls(errand *later) {
    later->next = first_errand;
    first_errand = later;
}

/* A failure in an errand's own calls must not replace that of the call outside. */
static void run_errands(void) {
    error_checkpoint before;
    set_error_checkpoint(&before);
    errand *next = first_errand;
    first_errand = NULL;
    while (next) {
        errand *running = next;
        next = running->next;
        running->run(running);
    }
    return_to_error_checkpoint(&before);
}

void (*after_growth)(void);
static _Thread_local bool has_grown;

void note_growth(void) { has_grown = true; }

void end_call(call *ending) {
    if (!ending->outer) remove_unneeded_tags();
    while (ending->count > 0) release_node(ending->nodes[--ending->count]);
    if (!ending->outer && has_grown) {
        if (after_growth && !call_has_failed()) after_growth();
        has_grown = false;
    }
    if (ending->nodes != ending->inline_nodes) free(ending->nodes);
    innermost = ending->outer;
    if (ending->outer) return;
    pause_call();
    restore_floats(&ending->callers_floats);
    free_retired_storage();
    if (first_errand) run_errands();
}

absence leave_calls(void) {
    absence begun = {innermost, failure_count()};
    const call *outermost = innermost;
    while (outermost->outer) outermost = outermost->outer;
    innermost = NULL;
    pause_call();
    restore_floats(&outermost->callers_floats);
    return begun;
}

void return_to_calls(absence since) {
    resume_call();
    enter_default_floats();
    innermost = since.left;
    for (call *each = innermost; each; each = each->outer)
        each->failures_before += failure_count() - since.failures_before;
}

static bool grow_call(call *full) {
    node **nodes = allocate(2 * full->capacity * sizeof(node *));
    if (!nodes) return false;
    memcpy(nodes, full->nodes, full->count * sizeof(node *));
    if (full->nodes != full->inline_nodes) free(full->nodes);
    full->nodes = nodes;
    full->capacity *= 2;
    return true;
}

node *keep_for_call(node *kept) {
    call *current = innermost;
    if (!kept || (current->count == current->capacity && !grow_call(current))) return NULL;
    return current->nodes[current->count++] = retain_node(kept);
}

bool call_has_failed(void) { return failure_count() != innermost->failures_before; }

const char *name_of_call(void) { return innermost->function; }

void record_refusal(kiln_status code, const char *cause_text, const char *remedy_text) {
    if (!call_has_failed()) fail(code, cause("%s: %s", innermost->function, cause_text), remedy_text);
}
