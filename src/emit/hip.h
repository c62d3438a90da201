/* IR to HIP C, for AMD's compiler. */
#ifndef KILN_EMIT_HIP_H
#define KILN_EMIT_HIP_H

#include "emit/target.h"
#include "ir/ir.h"

/* An entry point takes its slots, and then these. Where a kernel finds them by itself differs between
 * releases, and one launch has fewer than 2^32 threads on an axis, so it may be only a part of the grid. */
typedef struct {
    uint32_t first_group; /* Of this launch, on axis 0. */
    uint32_t groups[3], group_size[3];
} hip_grid;

/* A whole translation unit for a prepared kernel. It keeps the IR's arithmetic if it is compiled with
 * HIP_CODE_FLAGS. */
kiln_status emit_hip(const ir_function *kernel, const target_description *target, text *out);
#define HIP_CODE_FLAGS "-ffp-contract=off", "-fno-strict-aliasing"

#endif
