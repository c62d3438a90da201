/* The elements of an array as words of one width, as NumPy writes them between brackets. */
#ifndef KILN_IO_ELEMENTS_H
#define KILN_IO_ELEMENTS_H

#include "base/text.h"

/* How a set of floating-point numbers lines up. */
typedef struct {
    kiln_dtype dtype;
    const char *plus;
    bool scientific;
    int whole_width, fraction_width, exponent_width;
} float_columns;

typedef struct {
    const void *data;
    kiln_dtype dtype;
    int width;              /* Of a bool or an integer. */
    float_columns parts[2]; /* Real and imaginary. */
} element_format;

/* The format that suits all `count` elements of `data`, which it borrows. */
element_format choose_element_format(const void *data, int64_t count, kiln_dtype dtype);
void append_element(text *out, const element_format *format, int64_t index);
/* One element with all its digits, as NumPy writes a scalar. */
void append_lone_element(text *out, const void *data, kiln_dtype dtype);

#endif
