/* An array's elements in host memory. */
#ifndef KILN_IO_HOST_COPY_H
#define KILN_IO_HOST_COPY_H

#include "base/common.h"

/* Waits. The caller frees `*data`, which is NULL after a failure. */
kiln_status copy_to_heap(kiln_array *a, void **data, size_t *bytes);

#endif
