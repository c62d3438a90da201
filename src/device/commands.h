/* Commands: all the work that a stream is given. They pass through one place, where they are ordered with
 * other streams, counted, recorded and profiled. */
#ifndef KILN_DEVICE_COMMANDS_H
#define KILN_DEVICE_COMMANDS_H

#include "device/library_calls.h"

#include <stdatomic.h>

typedef enum {
    COMMAND_LAUNCH,
    COMMAND_IMAGE,
    COMMAND_LIBRARY,
    COMMAND_COPY,
    COMMAND_DIRECT_COPY,
    COMMAND_GRAPH
} command_kind;

typedef struct {
    command_kind kind;
    const char *name;
    bool has_effects; /* Besides its writes: it may print, or fail a check. */
    const buffer_use *uses;
    int use_count;
    union {
        struct {
            native_kernel code;
            const launch_extents *extents;
            const uint64_t *arguments;
            int slot_count;
        } launch;
        struct {
            native_image from;
            const image_call *call;
        } image;
        const library_call *library;
        struct {
            device_address to, from;
            size_t bytes;
            copy_kind kind;
        } copy;
        native_graph graph;
    } as;
} command;

static inline bool is_copy(const command *asked) {
    return asked->kind == COMMAND_COPY || asked->kind == COMMAND_DIRECT_COPY;
}

kiln_status submit_command(stream *on, const command *submitted);
/* Hands it to the back end, and does nothing else. */
kiln_status issue_command(stream *on, const command *c);

/* ---- For a profiler ---- */

typedef struct {
    kiln_status (*issue)(stream *on, const command *issued); /* It calls `issue_command`. */
    void (*compiled)(const char *name, double start_seconds);
} command_observer;
extern _Atomic(const command_observer *) current_observer;

static inline kiln_status issue_observed(stream *on, const command *issued) {
    const command_observer *observer = current_observer;
    return observer ? observer->issue(on, issued) : issue_command(on, issued);
}

/* For a compilation that has just ended, and that began at this reading of `clock_seconds`. */
static inline void report_compilation(const char *name, double start_seconds) {
    const command_observer *observer = current_observer;
    if (observer) observer->compiled(name, start_seconds);
}

#endif
