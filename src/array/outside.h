/* Arrays over outside memory, and the addresses of Kiln's own. Use these inside a public call. */
#ifndef KILN_ARRAY_OUTSIDE_H
#define KILN_ARRAY_OUTSIDE_H

#include "array/handle.h"
#include "device/outside.h"
#include "kiln/interop.h"

/* As kiln_wrap_device. Kiln's work on it follows what is queued on `earlier`. */
kiln_array *wrap_memory(device *owner, void *data, const kiln_shape *shape, kiln_dtype dtype,
                        const kiln_wrap_options *options, outside_stream earlier);

/* As kiln_data_on. */
kiln_status lend_array(const array_view *lent, outside_stream later, void **data);

#endif
