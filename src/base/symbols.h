/* Binding a library's functions at run time, from one list of its declarations. libs/binding.h shows how. */
#ifndef KILN_BASE_SYMBOLS_H
#define KILN_BASE_SYMBOLS_H

#include "base/shared_library.h"

/* An optional function is NULL in a release that lacks it. */
typedef enum { SYMBOL_REQUIRED, SYMBOL_OPTIONAL } symbol_need;

typedef struct {
    const char *name;
    void *pointer;
    symbol_need need;
} library_symbol;

#define AS_CONSTANT(name, value) name = (value),
/* NOLINTBEGIN(bugprone-macro-parentheses): these are parts of declarators and of a member's name. */
#define AS_POINTER(result, name, need, parameters) result(*name) parameters;
#define SYMBOL_IN(table, result, name, need, parameters) {#name, &table.name, SYMBOL_##need},
/* NOLINTEND(bugprone-macro-parentheses) */

/* Sets the pointers. Gives the name of the first required function that the library lacks, or NULL. */
const char *bind_symbols(const shared_library *library, const library_symbol *symbols, size_t count);

#endif
