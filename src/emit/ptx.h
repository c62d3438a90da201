/* IR to PTX. */
#ifndef KILN_EMIT_PTX_H
#define KILN_EMIT_PTX_H

#include "emit/target.h"
#include "ir/ir.h"

/* A whole module for a prepared kernel. Its one entry point takes the argument block as one parameter. */
kiln_status emit_ptx(const ir_function *kernel, const target_description *target, text *out);

#endif
