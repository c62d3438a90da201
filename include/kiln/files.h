/* Arrays in files, and as text for people. */
#ifndef KILN_FILES_H
#define KILN_FILES_H

#include "types.h"

#include <stdio.h>

/* Reads a NumPy .npy file, or a pipe that carries one, onto the current device before it returns. */
KILN_API kiln_array *kiln_load(const char *path);
/* Waits, and writes a .npy file. After a failure an old file of that name is still whole. */
KILN_API kiln_status kiln_save(kiln_array *a, const char *path) KILN_CHECKED;

/* NumPy's str(), "[1. 2.]", and its repr(), "array([1., 2.], dtype=float32)". */
typedef enum { KILN_STYLE_STR = 0, KILN_STYLE_REPR = 1 } kiln_style;

/* Waits, and writes `a` as NumPy's print() does. Of a long array only the corners shown leave the device. */
KILN_API kiln_status kiln_print(kiln_array *a, FILE *file) KILN_CHECKED;
/* The same without the final newline. The caller frees `*string` with free(). */
KILN_API kiln_status kiln_to_string(kiln_array *a, kiln_style style, char **string) KILN_CHECKED;

#endif
