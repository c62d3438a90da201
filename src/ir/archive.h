/* IR as text that reads back exactly, even when it breaks the rules. Only the same version of Kiln reads it.
 */
#ifndef KILN_IR_ARCHIVE_H
#define KILN_IR_ARCHIVE_H

#include "ir/ir.h"

/* The function and its callees, on one line. */
void ir_archive(text *out, const ir_function *function);
/* The result lives in `memory` and is not verified. KILN_ERROR_FORMAT if the text is no archive. */
kiln_status ir_restore(arena *memory, const char *archived, ir_function **function);

#endif
