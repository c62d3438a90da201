/* The device library: the kernel C in kernels/, compiled to IR as it is needed. Thread-safe. */
#ifndef KILN_COMPILE_LIBRARY_H
#define KILN_COMPILE_LIBRARY_H

#include "front/front.h"

/* A scalar function that is not `static`, such as "sin_f32". It lasts as long as the process. */
kiln_status find_library_function(const char *name, const ir_function **found);

/* Parses a user's text, which can use the library and kernels/preamble.h. */
kiln_status parse_user_text(arena *memory, front_source source, front_module **parsed);

/* A fresh instance, in `memory`, of the template kernels/routines/`name`.c. */
kiln_status open_library_template(arena *memory, const char *name, int definition_count,
                                  const front_definition *definitions, front_module **opened);

#endif
