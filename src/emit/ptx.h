/* IR to PTX. */
#ifndef KILN_EMIT_PTX_H
#define KILN_EMIT_PTX_H

#include "emit/names.h"
#include "emit/target.h"
#include "ir/ir.h"

/* A whole module for a prepared kernel. Its one entry point takes the argument block as one parameter. */
kiln_status emit_ptx(const ir_function *kernel, const target_description *target, text *out);

/* Whether fast math has an instruction for this function of the device library, such as "sin_f32". */
bool ptx_approximates(const char *function);

typedef struct {
    char name[SYMBOL_CAPACITY];
    /* PTX declares at most 48 KiB of shared memory. A kernel with more takes it all from the launch, which
     * must add these bytes to those of the buffer that it sizes. */
    size_t launch_shared_bytes;
    bool takes_launch_shared; /* For either reason. */
} ptx_entry_point;

/* What it takes to find and launch the module's entry point. */
ptx_entry_point describe_ptx_entry(const ir_function *kernel);

#endif
