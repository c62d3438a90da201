/* Functions that a tape runs again instead of keeping what they make. Call these outside any public call. */
#ifndef KILN_GRAD_CHECKPOINT_H
#define KILN_GRAD_CHECKPOINT_H

#include "kiln/grad.h"

/* Whether a tape in reverse mode is recording any of them. */
bool is_any_on_tape(size_t count, kiln_array *const *arrays);

/* A heap block of `header_bytes` and then the context's bytes. NULL if memory ran out. */
void *with_context(const void *header, size_t header_bytes, const void *context, size_t context_bytes);

/* kiln_checkpoint, for checked arguments and under another name. After a failure the outputs are not set. */
kiln_status run_checkpoint(const char *name, kiln_arrays_function function, const void *context,
                           size_t context_bytes, size_t input_count, kiln_array *const *inputs,
                           size_t output_count, kiln_array **outputs);

#endif
