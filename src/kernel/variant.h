/* Variants of a user's kernel: itself, and the derivatives of variants. Each works on dense arrays: those of
 * the variant before it, followed by the shadows that it adds. They last as long as the process. Use these
 * inside a public call. */
#ifndef KILN_KERNEL_VARIANT_H
#define KILN_KERNEL_VARIANT_H

#include "ir/derive/derive.h"
#include "kernel/launch.h"

enum { MOST_VARIANT_ARRAYS = 256 };

/* It has no padding, so that derivations compare as bytes. */
typedef struct {
    int32_t mode; /* IR_FORWARD, or IR_REVERSE, of which no derivative is taken. */
    int32_t width;
    /* For each array: IR_ROLE_SHADOWED, _INPUT, _OUTPUT and _KEPT. */
    uint8_t roles[MOST_VARIANT_ARRAYS];
} derivation;

typedef struct {
    kiln_dtype dtype;
    int parameter;    /* Whose shape it has. */
    int first_shadow; /* Among the arrays of this variant, if it added any for this one. Otherwise 0. */
    bool is_writable;
    bool is_result; /* The variant is run for what it leaves there. */
} variant_array;

typedef struct kernel_variant {
    struct kernel_variant *next, *first_derived;
    const struct kernel_variant *parent; /* NULL for the kernel itself. */
    module_function *launched;
    derivation how;
    struct variant_code *codes;
    int array_count;
    variant_array arrays[];
} kernel_variant;

/* The kernel itself. Its arrays are those of the binding, in order. */
kiln_status find_plain_variant(const bound_launch *of, const kernel_variant **found);
kiln_status find_derived_variant(const kernel_variant *parent, const derivation *how,
                                 const kernel_variant **found);

static inline bool is_reverse(const kernel_variant *variant) {
    return variant->parent && variant->how.mode == IR_REVERSE;
}

/* What a derived variant is compiled for. It has no padding either. */
typedef struct {
    device *owner;
    kernel_form kernel;
    int32_t shared_bytes; /* At least what the launch asks for. */
    int32_t mode;         /* Of a reverse variant, which has a kernel for each ir_mode but IR_FORWARD. */
} variant_form;

/* The parameter of an address is an array of the variant, or this. */
enum { TAPE_ARRAY = MOST_VARIANT_ARRAYS };

typedef struct variant_code {
    struct variant_code *next;
    variant_form form;
    uint8_t uses[MOST_VARIANT_ARRAYS + 1]; /* ir_buffer_use, by array. */
    bool has_gather;
    arena memory; /* Holds the IR until it is loaded. */
    const ir_function *function;
    kernel *loaded;
    int slot_count;
    slot_source slots[IR_MAX_SLOTS];
} variant_code;

/* Derives it, which tells what it uses. */
kiln_status find_variant_code(const kernel_variant *variant, const variant_form *form, variant_code **found);
kiln_status load_variant_code(variant_code *code);

#endif
