/* One call into the library: it holds the lock that guards every node and handle, names itself in errors,
 * and keeps the nodes that it makes alive until it ends, so that code which composes nodes frees nothing. */
#ifndef KILN_GRAPH_CALL_H
#define KILN_GRAPH_CALL_H

#include "base/error.h"
#include "base/float_environment.h"

typedef struct node node;

enum { CALL_INLINE_NODES = 24 };

typedef struct call {
    const char *function;
    struct call *outer;
    uint64_t failures_before;
    float_environment callers_floats; /* Of the outermost call. */
    size_t count, capacity;
    node **nodes, *inline_nodes[CALL_INLINE_NODES];
} call;

void begin_call(call *starting, const char *function);
void end_call(call *ending);

/* The first line of a public function. Calls nest, and errors name the outermost. */
#define PUBLIC_CALL PUBLIC_CALL_NAMED(__func__)
#define PUBLIC_CALL_NAMED(function)                    \
    __attribute__((cleanup(end_call))) call this_call; \
    begin_call(&this_call, function)

/* Takes a reference that the innermost call drops when it ends. NULL if `kept` is, or memory ran out. */
node *keep_for_call(node *kept);

/* The scheduler's function for the end of an outermost call that took memory, once its nodes are gone. */
extern void (*after_growth)(void);
void note_growth(void);

/* Lets other threads in while this one waits for a device. Nodes that it needs meanwhile must be held. */
void pause_call(void);
void resume_call(void);

/* Makes a fork wait for the lock before it runs any handler that is registered so far. */
void guard_against_fork(void);

/* Steps out of the calls in progress altogether, to run a user's function, which makes calls of its own.
 * Nodes that are needed afterwards must be held. Failures in between are not those of the calls. */
typedef struct {
    call *left;
    uint64_t failures_before;
} absence;
absence leave_calls(void);
void return_to_calls(absence since);

/* A user's function to run once this thread is outside the lock. It is given the record, to free. */
typedef struct errand {
    void (*run)(struct errand *own);
    struct errand *next;
} errand;
void run_after_calls(errand *later);

const char *name_of_call(void);
bool call_has_failed(void);
/* As `fail`, with the function's name in front, but an earlier failure of this call stands. */
void record_refusal(kiln_status code, const char *cause_text, const char *remedy_text);
static inline kiln_status refuse(kiln_status code, const char *cause_text, const char *remedy_text) {
    record_refusal(code, cause_text, remedy_text);
    return last_status();
}
/* `refuse` for functions that return a node. */
static inline node *refuse_node(kiln_status code, const char *cause_text, const char *remedy_text) {
    refuse(code, cause_text, remedy_text);
    return NULL;
}

#endif
