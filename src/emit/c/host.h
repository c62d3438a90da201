/* IR to C for the host's own compiler.
 *
 * The text is a whole translation unit that does not depend on the kernel's name, nor on the processor: it
 * asks the compiler's macros how wide vectors are. Built as a shared library, it exports the two symbols
 * below. It may call the C library's memcpy and memset, and on a processor without the instructions its fma,
 * floor and the like, so it is linked with -lm. It must run in the default floating-point environment. */
#ifndef KILN_EMIT_C_HOST_H
#define KILN_EMIT_C_HOST_H

#include "emit/target.h"
#include "ir/ir.h"

/* For a kernel that was prepared for TARGET_C. */
kiln_status emit_host_c(const ir_function *kernel, const target_description *target, text *out);

/* Whether it is a scatter's floating sum, which repeats only if its terms come in one order: group by group,
 * and within a group as in the interpreter. A user's kernel is written for atomics that race. */
static inline bool is_ordered_sum(const ir_function *kernel, const ir_instruction *at) {
    return !kernel->grid_rank && at->op == IR_ATOMIC && at->as.access.atomic == IR_ATOMIC_ADD &&
           ir_is_float(at->as.access.type);
}

/* Runs the groups from `first_group` up to `end_group`, counted with axis 0 fastest, on the calling thread.
 * `extents` is a launch_extents. `scratch` is the thread's own, is aligned to HOST_SCRATCH_ALIGNMENT, need
 * not be cleared, and has the bytes that the other symbol says plus the launch's shared bytes. A group may
 * wait for an earlier one, so groups must be handed to threads in increasing order. */
#define HOST_ENTRY_SYMBOL "kiln_run"
typedef void (*host_entry)(const uint64_t *slots, const uint32_t extents[7], uint64_t first_group,
                           uint64_t end_group, void *scratch);
/* A const uint64_t. */
#define HOST_SCRATCH_SYMBOL "kiln_scratch_bytes"
enum { HOST_SCRATCH_ALIGNMENT = 64 };

/* What gcc and clang both need, beside the choice of a processor (-march=native) and of a shared library. The
 * text has its own vectors, and gcc's vectoriser would fuse a complex product despite -ffp-contract=off. Past
 * the limit on conflicts gcc takes a quicker register allocator, where a huge kernel would cost it minutes.
 */
#define HOST_C_FLAGS                                                                                      \
    "-std=gnu11", "-O2", "-w", "-ffp-contract=off", "-fno-math-errno", "-fno-strict-aliasing", "-fwrapv", \
        "-fno-tree-vectorize", "-fno-tree-slp-vectorize", "-fno-stack-protector", "-Wno-psabi",           \
        "--param=ira-max-conflict-table-size=2"

#endif
