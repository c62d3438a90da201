/* Repeatable operands for the math functions. Each is a double that the precision `bits` holds exactly. */
#ifndef KILN_TESTS_MATH_SAMPLES_H
#define KILN_TESTS_MATH_SAMPLES_H

#include "native.h"

#include <stdbool.h>

/* Zeros, infinities, NaN, the ends of the ranges and small integers, with both signs. */
enum { SPECIAL_COUNT = 28, SPECIAL_PAIR_COUNT = SPECIAL_COUNT * SPECIAL_COUNT };
double special_value(int bits, int index);

/* Sample `index` of a function. The first SPECIAL_PAIR_COUNT are every pair of special values. */
void real_sample(const real_function *function, int bits, long index, double *a, double *b);
void complex_sample(const complex_function *function, int bits, long index, complex_f64 *a, complex_f64 *b);

/* `usual`, or for a longer search the value of KILN_MATH_SAMPLES. */
long sample_count(long usual);

double rounded_to(int bits, double x);
/* The gap between numbers of that size. */
double ulp_at(int bits, double size);
/* The same bits, or both NaN. */
bool same_value(double a, double b);

#endif
