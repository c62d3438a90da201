/* The host's macros expand before KILN_KERNELS quotes its text. This puts Kiln's own back. */
#ifndef KILN_KERNEL_QUOTED_H
#define KILN_KERNEL_QUOTED_H

#include "base/text.h"

kiln_status restore_quoted(const char *quoted, text *out);

#endif
