/* A growing string. Appending cannot fail: running out of memory sticks, and `text_status` reports it. */
#ifndef KILN_BASE_TEXT_H
#define KILN_BASE_TEXT_H

#include "base/common.h"

#include <stdarg.h>

/* Zero is the empty text. */
typedef struct {
    char *data;
    size_t length, capacity;
    bool failed;
} text;

/* Numbers are written as in the C locale, whatever the program's is. */
void append(text *out, const char *format, ...) PRINTF_LIKE(2, 3);
void append_list(text *out, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
void append_bytes(text *out, const void *bytes, size_t length);

/* Always a terminated string. */
const char *text_string(const text *from);
kiln_status text_status(const text *of);
void free_text(text *unneeded);

/* strtod and strtof in the C locale. */
double parse_double(const char *start, const char **end);
float parse_float(const char *start, const char **end);

#endif
