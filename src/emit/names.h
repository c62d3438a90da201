/* The names that functions have in compiled code, where profilers show them. */
#ifndef KILN_EMIT_NAMES_H
#define KILN_EMIT_NAMES_H

enum { SYMBOL_CAPACITY = 64 };

/* An identifier for any text, which may be NULL. Its prefix keeps it apart from a language's own words and
 * from an emitter's other names. */
void make_symbol(char symbol[SYMBOL_CAPACITY], const char *name);

#endif
