/* What code is generated for. */
#ifndef KILN_EMIT_TARGET_H
#define KILN_EMIT_TARGET_H

#include "base/common.h"

typedef enum { TARGET_INTERPRETER, TARGET_PTX, TARGET_C, TARGET_HIP } target_language;

typedef struct {
    target_language language;
    char name[32]; /* Such as "sm_90". */
    int tier;      /* PTX: 50, 60, 70, 80 or 90. */
    int subgroup_width;
} target_description;

/* "sm_86" gives the highest tier not above it; "cpu" gives C and "sim" the interpreter. KILN_ERROR_VALUE
 * lists the names if it is unknown. */
kiln_status describe_target(const char *name, target_description *target);

/* The highest tier for a card of this capability (86 for 8.6) whose PTX a driver of this CUDA version (10020
 * for 10.2) can read. False if there is none. */
bool choose_ptx_target(int capability, int cuda_version, target_description *target);
/* The version of PTX that a tier is written in, such as "7.8". */
const char *ptx_version(const target_description *target);

#endif
