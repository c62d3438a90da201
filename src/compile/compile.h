/* From a kernel's IR and a target to code: a pure function, which needs no device. */
#ifndef KILN_COMPILE_COMPILE_H
#define KILN_COMPILE_COMPILE_H

#include "emit/target.h"
#include "ir/ir.h"

/* Where kernels record their first failed check. The host clears it after reporting. */
typedef struct {
    uint32_t claimed;                 /* Set from 0 by the one thread that fills the rest. */
    uint32_t check;                   /* An index into the kernel's `checks`. */
    uint64_t kernel;                  /* As given in the kernel's last slot. */
    uint32_t global_id[3], grid_rank; /* In shape order if the kernel has a rank. */
    int64_t values[IR_MAX_CHECK_VALUES];
} fault_record;

/* A kernel with its math functions linked, its calls inlined but for those out of line, and its checks
 * turned into stores. It holds no CHECK or SUBGROUP_WIDTH, no math op but those that fast math leaves to the
 * hardware, and nothing of the source's arena.
 * If it has checks it takes two more slots than its source: the address of a fault_record, and a number
 * that stands for the kernel. */
typedef struct {
    ir_function *function;
    ARENA_LIST(const ir_check *) checks;
} prepared_kernel;

/* The result lives in `memory`, and is verified. */
kiln_status prepare_kernel(arena *memory, const ir_function *source, const target_description *target,
                           prepared_kernel *prepared);

/* The kernel in the target's language; for the interpreter, its IR. */
kiln_status emit_kernel(const prepared_kernel *prepared, const target_description *target, text *out);

#endif
