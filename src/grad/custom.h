/* Rules that a user writes. */
#ifndef KILN_GRAD_CUSTOM_H
#define KILN_GRAD_CUSTOM_H

#include "kiln/grad.h"

/* Refuses more inputs or outputs than a rule can have, and lists that are NULL. Call it inside a call. */
kiln_status check_rule_arrays(size_t input_count, kiln_array *const *inputs, size_t output_count,
                              kiln_array *const *outputs);

#endif
