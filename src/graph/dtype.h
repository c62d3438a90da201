/* Element types, how they promote, and single values of them on the host. */
#ifndef KILN_GRAPH_DTYPE_H
#define KILN_GRAPH_DTYPE_H

#include "ir/ir.h"

/* In the order in which kinds promote. */
typedef enum {
    KIND_BOOL = 1,
    KIND_UNSIGNED = 2,
    KIND_SIGNED = 4,
    KIND_REAL = 8,
    KIND_COMPLEX = 16,
    KINDS_INTEGER = KIND_UNSIGNED | KIND_SIGNED,
    KINDS_EXACT = KIND_BOOL | KINDS_INTEGER,
    KINDS_FLOATING = KIND_REAL | KIND_COMPLEX,
    KINDS_ORDERED = KINDS_EXACT | KIND_REAL,
    KINDS_NUMERIC = KINDS_INTEGER | KINDS_FLOATING,
    KINDS_ALL = KINDS_EXACT | KINDS_FLOATING
} dtype_kinds;

bool is_dtype(kiln_dtype dtype);
/* NumPy's names and Kiln's short ones, such as "f32". KILN_DEFAULT_DTYPE if it is neither. */
kiln_dtype parse_dtype(const char *name);

dtype_kinds kind_of(kiln_dtype dtype);
static inline bool is_kind(kiln_dtype dtype, dtype_kinds kinds) { return (kind_of(dtype) & kinds) != 0; }

/* An element is one scalar of the IR or, if complex, two. */
ir_type part_type(kiln_dtype dtype);
static inline int part_count(kiln_dtype dtype) { return dtype >= KILN_C64 ? 2 : 1; }
kiln_dtype dtype_of_part(ir_type type);
static inline kiln_dtype real_dtype(kiln_dtype dtype) { return dtype_of_part(part_type(dtype)); }

kiln_dtype integer_dtype(size_t bytes, bool is_signed);

/* NumPy's result_type. */
kiln_dtype promote(kiln_dtype a, kiln_dtype b);
/* The type in which NumPy takes the sine of such a value. */
kiln_dtype floating_dtype(kiln_dtype dtype);
/* The type that arithmetic on it runs in: itself, or 32 bits if it is narrower. */
ir_type working_type(ir_type type);

/* The bits of each part, zero-extended. */
typedef struct {
    uint64_t parts[2];
} scalar;

/* Converts as a kernel does. */
scalar convert_scalar(scalar value, kiln_dtype from, kiln_dtype to);
scalar read_scalar(const void *element, kiln_dtype dtype);
void write_scalar(void *element, scalar value, kiln_dtype dtype);

#endif
