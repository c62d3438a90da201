/* Random C functions whose results the standard, with IEEE 754 and two's complement, fixes to the bit. */
#ifndef KILN_TESTS_RANDOM_C_GENERATOR_H
#define KILN_TESTS_RANDOM_C_GENERATOR_H

#include "base/arena.h"
#include "base/text.h"

/* What the functions call. It goes once before them. */
extern const char random_prelude[];
/* Appends `uint64_t f<seed>(uint64_t, uint64_t)`, with its types, tables and helpers. */
kiln_status write_random_function(text *out, unsigned long seed);

/* ---- What expressions.c and statements.c share ---- */

typedef enum { SIGNED, UNSIGNED, REAL, COMPLEX, ARRAY, STRUCT } type_kind;
enum { MOST_PARTS = 4, MOST_VARIABLES = 64, MOST_HELPERS = 3 };

typedef struct c_type {
    const char *name;
    type_kind kind;
    int bits;                               /* Of an integer, a real, or a part of a complex number. */
    int count;                              /* Of elements or members. */
    const struct c_type *parts[MOST_PARTS]; /* The element, or the members m0, m1... */
} c_type;

typedef struct {
    const char *text;
    const c_type *type;
    bool is_writable;
} expression;

/* An array parameter is a pointer, through which only a helper without a result writes. */
typedef struct {
    const char *name;
    const c_type *result;
    int parameter_count;
    const c_type *parameters[MOST_PARTS];
} helper;

typedef struct {
    arena *memory;
    text *out;
    uint64_t state;
    unsigned long seed;
    int name_count, variable_count, helper_count, aggregate_count;
    expression variables[MOST_VARIABLES];
    helper helpers[MOST_HELPERS];
    const c_type *aggregates[MOST_PARTS];
    const helper *writing;
    int loop_depth;
} generator;

#define FORMAT(g, ...) arena_format((g)->memory, __VA_ARGS__)
#define ONE_OF(g, ...) ((const char *[]){__VA_ARGS__})[below(g, COUNT_OF(((const char *[]){__VA_ARGS__})))]

int below(generator *g, int limit);
static inline bool one_in(generator *g, int odds) { return below(g, odds) == 0; }
static inline bool is_integer(const c_type *type) { return type->kind <= UNSIGNED; }
static inline bool is_scalar(const c_type *type) { return type->kind <= COMPLEX; }

extern const c_type *const int_type, *const hash_type;
const c_type *random_scalar_type(generator *g);
/* That of `a + b`. */
const c_type *common_type(const c_type *a, const c_type *b);

/* Expressions have no side effects, so the order of their evaluation does not matter. */
expression random_expression(generator *g, int depth);
expression random_integer(generator *g, int depth);
const char *random_condition(generator *g, int depth);
const char *random_literal(generator *g, const c_type *type);
/* One that can be assigned to a scalar or struct of this type. */
const char *random_value(generator *g, const c_type *type, int depth);
const char *random_initialiser(generator *g, const c_type *type, int depth, bool is_constant);
/* A variable or a part of one: of this type, or any scalar for NULL. Its text is NULL if there is none. */
expression random_place(generator *g, const c_type *type, bool is_writable, int depth);
const char *random_call(generator *g, const helper *called, int depth);
/* For arithmetic in the type `common`. */
expression as_operand(generator *g, expression value, const c_type *common);
/* The integer, brought to a magnitude of at most 2^bits. */
const char *narrowed(generator *g, expression integer, int bits);

#endif
