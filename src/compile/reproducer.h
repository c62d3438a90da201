/* A file that repeats a fault of the compiler: a kernel's IR as it was built, and its target. */
#ifndef KILN_COMPILE_REPRODUCER_H
#define KILN_COMPILE_REPRODUCER_H

#include "emit/target.h"
#include "ir/ir.h"

/* Passes `status` on. If it is KILN_ERROR_INTERNAL, this saves a reproducer under TMPDIR and adds its path to
 * the last error. `stage` is such as "in the passes". */
kiln_status with_reproducer(kiln_status status, const ir_function *source, const target_description *target,
                            const char *stage);

/* The source lives in `memory`. */
kiln_status read_reproducer(const char *path, arena *memory, ir_function **source,
                            target_description *target);

#endif
