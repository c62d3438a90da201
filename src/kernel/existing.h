/* Modules whose kernels another compiler made. */
#ifndef KILN_KERNEL_EXISTING_H
#define KILN_KERNEL_EXISTING_H

#include "kernel/module.h"

/* As kiln_launch_n, for a module that has an image. Use it inside a public call. */
kiln_status launch_existing(kiln_module *module, const char *name, const kiln_grid *grid, size_t count,
                            const kiln_arg *args);

bool is_existing_code(const kiln_module *module);
/* The error for a derivative of one of its kernels. */
kiln_status refuse_to_differentiate_existing(const char *name);

#endif
