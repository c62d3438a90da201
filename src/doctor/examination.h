/* `kiln doctor`: what was seen on this machine, what was tried, and what follows from it. */
#ifndef KILN_DOCTOR_EXAMINATION_H
#define KILN_DOCTOR_EXAMINATION_H

#include "base/system_files.h"
#include "base/text.h"
#include "device/findings.h"

typedef struct {
    const char *label, *value;
} fact;
typedef ARENA_LIST(fact) fact_list;

/* All of it lives in `memory`, and the functions that add to it are called inside `with_arena`. */
typedef struct {
    arena *memory;
    int time_limit; /* For each step, in seconds. */
    fact_list facts, trials;
    string_list devices;
    finding_list findings;
} examination;

static inline void add_fact(examination *exam, fact_list *list, const char *label, const char *value) {
    if (value) ARENA_PUSH(exam->memory, list, ((fact){label, value}));
}

static inline void add_finding(examination *exam, finding found) {
    ARENA_PUSH(exam->memory, &exam->findings, found);
}

/* Each step runs in a child process, so call it before there are threads and before any driver starts. It
 * fails only if the examination itself cannot be made. Findings come gravest first. */
kiln_status examine_machine(examination *exam);
/* Whether no finding is an error. */
bool is_healthy(const examination *exam);

void write_report(text *out, const examination *exam);
void write_json_report(text *out, const examination *exam);

/* Makes the folder, which may exist only if it is empty. */
kiln_status prepare_capture(arena *memory, const char *folder);
/* Saves the files that diagnosis reads, as a tree for `set_system_root`, and the report. */
kiln_status capture_machine(examination *exam, const char *folder);

/* Compiles a reproducer's kernel again, and loads it if the current device has its target. `outcome` says
 * how far it got without a fault. */
kiln_status replay_reproducer(arena *memory, const char *path, const char **outcome);

#endif
