/* Turns a kernel's checks into code that fills a fault_record. */
#ifndef KILN_COMPILE_CHECKS_H
#define KILN_COMPILE_CHECKS_H

#include "compile/compile.h"

/* Lists them in `prepared`, and adds the two slots if there are any. Call it inside `with_arena`. */
void lower_checks(prepared_kernel *prepared);

#endif
