/* A vendor's compiler recurses deeply, and the thread that calls Kiln may have a small stack. */
#ifndef KILN_BASE_LARGE_STACK_H
#define KILN_BASE_LARGE_STACK_H

#include "base/common.h"

/* Does the work on a thread of its own, or on this one if there can be no other, and passes its error on. */
kiln_status run_on_large_stack(kiln_status (*work)(void *context), void *context);

#endif
