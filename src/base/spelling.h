/* Help with what a user typed: the nearest known name, and a caret under the place of an error. */
#ifndef KILN_BASE_SPELLING_H
#define KILN_BASE_SPELLING_H

#include "base/text.h"

/* Start with only `typed` set, offer every known name, then read `best`, which is NULL if none is near. */
typedef struct {
    const char *typed, *best;
    int distance;
} suggestion;

void offer_name(suggestion *nearest, const char *known);

/* Appends the line of `source` that holds `offset`, cut to fit a terminal, and a caret under `length`
 * bytes of it. Each of the two lines starts with a newline. */
void append_caret(text *out, const char *source, size_t offset, size_t length);

#endif
