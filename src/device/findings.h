/* What diagnosis concludes. docs/troubleshooting.md describes each id. */
#ifndef KILN_DEVICE_FINDINGS_H
#define KILN_DEVICE_FINDINGS_H

#include "base/arena.h"

/* An error keeps a GPU from running a kernel; a warning is a trap that Kiln steps round. */
typedef enum { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE, SEVERITY_COUNT } severity;

/* The cause starts with "likely" where the evidence does not prove it. */
typedef struct {
    const char *id;
    severity severity;
    const char *cause, *evidence, *remedy;
} finding;

typedef ARENA_LIST(finding) finding_list;

static inline bool conclude(finding *found, const char *cause, const char *evidence, const char *remedy) {
    found->cause = cause;
    found->evidence = evidence;
    found->remedy = remedy;
    return true;
}

#endif
