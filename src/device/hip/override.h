/* HSA_OVERRIDE_GFX_VERSION makes ROCm take a chip for another. gfx1030 to gfx1036 run the same code, and
 * ROCm's libraries come only for the first, so for them Kiln sets it. For any other pair it is a fault
 * waiting to happen. Call these inside `with_arena`. */
#ifndef KILN_DEVICE_HIP_OVERRIDE_H
#define KILN_DEVICE_HIP_OVERRIDE_H

#include "device/findings.h"
#include "device/hip/topology.h"

#define GFX_OVERRIDE "HSA_OVERRIDE_GFX_VERSION"

/* Refuses a KILN_GFX_OVERRIDE that means nothing. */
kiln_status check_override_setting(void);

/* Sets the variables that are safe and wanted, which must be done before HIP starts. Gives all that are then
 * in force and who set each, or NULL if there are none. */
const char *apply_gfx_override(arena *memory, const amd_gpus *gpus);

/* Whether an override has ROCm take the GPU for a chip whose code it cannot run. `reported` is the runtime's
 * name for it, or NULL if the runtime has not started. */
bool find_gfx_mismatch(arena *memory, const amd_gpu *gpu, const char *reported, finding *found);

#endif
