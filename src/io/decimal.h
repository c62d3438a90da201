/* Floating-point numbers in decimal, with the fewest digits that identify them in their own type. */
#ifndef KILN_IO_DECIMAL_H
#define KILN_IO_DECIMAL_H

#include "base/text.h"

enum { MOST_DIGITS = 17 };

/* The magnitude d.ddd * 10^exponent. Digits past `count` are zeros. */
typedef struct {
    char digits[MOST_DIGITS + 1];
    int count, exponent;
} decimal;

/* In these, `dtype` is a real floating type, and a value is finite. */
double round_to_dtype(double value, kiln_dtype dtype);
decimal shortest_decimal(double value, kiln_dtype dtype);
/* Correctly rounded to between 1 and MOST_DIGITS significant digits. */
decimal rounded_decimal(double value, int digit_count);

static inline int fraction_length(const decimal *number) {
    return (int)larger(0, number->count - 1 - number->exponent);
}
/* Appends the digits worth 10^highest down to 10^lowest. */
void append_digits(text *out, const decimal *number, int highest, int lowest);

/* The magnitude from which NumPy writes a scalar of this type with an exponent. */
double positional_limit(kiln_dtype dtype);
/* As Python and NumPy write one number: "1.0", "1e-07", "(1+2j)". Values need not be finite. */
void append_real(text *out, double value, kiln_dtype dtype);
void append_complex(text *out, double real, double imaginary, kiln_dtype part_dtype);

#endif
