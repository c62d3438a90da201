/* Kernels on `cpu` start in the interpreter, and become native code once that would save time. */
#ifndef KILN_DEVICE_CPU_TIERS_H
#define KILN_DEVICE_CPU_TIERS_H

#include "device/interpreter/interpreter.h"

/* With NATIVE_ALWAYS, a kernel that cannot be compiled fails to launch. */
typedef enum { NATIVE_AUTO, NATIVE_ALWAYS, NATIVE_NEVER } native_policy;
kiln_status read_native_setting(native_policy *policy);
/* It holds from the next launch, of any kernel. */
void set_native_policy(native_policy policy);
/* How many launches have run native code. */
uint64_t native_launch_count(void);

typedef struct tiered_kernel tiered_kernel;

kiln_status load_tiered_kernel(const ir_function *prepared, const target_description *target,
                               tiered_kernel **loaded);
/* If it fails, it has run nothing. */
kiln_status launch_tiered_kernel(tiered_kernel *launched, const launch_extents *extents,
                                 const uint64_t *arguments, workspace *space);

/* For work that has threads of its own, each of which runs small launches of a kernel whole. */
typedef struct {
    const tiered_kernel *kernel;
    bool is_native;
    size_t scratch_bytes;
} piecewise_kernel;

/* Chooses the tier for `groups` in all, of the size in `extents`. The kernel has no loop worth counting. */
kiln_status begin_pieces(tiered_kernel *launched, const launch_extents *extents, double groups,
                         piecewise_kernel *begun);
void run_piece(const piecewise_kernel *of, const launch_extents *extents, const uint64_t *arguments,
               char *scratch);

#endif
