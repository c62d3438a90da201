/* The text of kernels/, embedded by the build. */
#ifndef KILN_COMPILE_EMBEDDED_H
#define KILN_COMPILE_EMBEDDED_H

#include <stddef.h>

typedef struct {
    const char *path; /* Relative to kernels/, such as "math/exp.c". */
    const char *text;
    size_t length;
} embedded_file;

/* Ends with a row whose path is NULL. */
extern const embedded_file embedded_files[];

#endif
