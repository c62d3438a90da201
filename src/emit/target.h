/* What code is generated for. */
#ifndef KILN_EMIT_TARGET_H
#define KILN_EMIT_TARGET_H

#include "base/common.h"

typedef enum { TARGET_INTERPRETER, TARGET_PTX } target_language;

typedef struct {
    target_language language;
    char name[32]; /* Such as "sm_90". */
    int tier;      /* PTX: 50, 60, 70, 80 or 90. */
    int subgroup_width;
} target_description;

/* "sm_86" gives the highest tier not above it. KILN_ERROR_VALUE lists the names if it is unknown. */
kiln_status describe_target(const char *name, target_description *target);

#endif
