/* The steps of a launch. Use these inside a public call. */
#ifndef KILN_KERNEL_LAUNCH_H
#define KILN_KERNEL_LAUNCH_H

#include "kernel/binding.h"
#include "kernel/form.h"

typedef struct {
    module_function *launched;
    const kiln_grid *grid;
    kernel_form form;
    bool is_empty; /* No thread would run. */
    binding bound;
} bound_launch;

/* Checks everything, and evaluates nothing. The form is that of the grid alone. */
kiln_status bind_launch(kiln_module *module, const char *name, const kiln_grid *grid, size_t count,
                        const kiln_arg *args, bound_launch *made);
/* Once each array has its memory. */
kiln_status start_launch(bound_launch *stored);

#endif
