/* Running a derived variant of a kernel on nodes. Use these inside a public call. */
#ifndef KILN_KERNEL_VARIANT_CALL_H
#define KILN_KERNEL_VARIANT_CALL_H

#include "kernel/variant.h"

/* All of a launch but its arrays, as plain data. Only its first `bytes` need be copied. */
typedef struct {
    size_t bytes;
    const kernel_variant *variant;
    kiln_grid grid;
    variant_form form;
    int16_t first_number[FRONT_MAX_PARAMETERS];
    uint64_t numbers[IR_MAX_SLOTS];
} variant_call;

/* Describes the plain variant, and reads its arrays in the shapes that the kernel sees. */
kiln_status describe_call(const bound_launch *launch, variant_call *described);
node *read_bound_array(const bound_argument *array);
/* The same launch, of a derivative. */
kiln_status derive_call(const variant_call *of, const derivation *how, variant_call *derived);

typedef struct {
    node *value;   /* NULL, for a shadow, is zeros. After the call it is the result, if the array is one. */
    bool is_owned; /* It is stored densely, and the kernel may change it. */
} call_array;

/* Sets an ir_buffer_use for each array, and for the tape. */
kiln_status find_array_uses(const variant_call *request, uint8_t uses[TAPE_ARRAY + 1]);
kiln_status run_variant(const variant_call *request, call_array *arrays);

#endif
