/* What the hard cases share. They are kinds of fault that other GPU and lazy array libraries have shipped. */
#ifndef KILN_TEST_HARD_VALUES_H
#define KILN_TEST_HARD_VALUES_H

#include "base/common.h"
#include "support/test.h"

#include <math.h>

/* The value of statements that are formatted as by printf. */
kiln_array *value_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether `a` has exactly these elements in row-major order, the signs of zeros included. Any NaN is NaN.
 * They print the first difference. */
bool has_reals(kiln_array *a, size_t count, const double *expected);
bool has_integers(kiln_array *a, size_t count, const int64_t *expected);

#define LIST_OF(type, ...) \
    COUNT_OF(((type[]){__VA_ARGS__})), (type[]) { __VA_ARGS__ }
#define EXPECT_REALS(a, ...) EXPECT_THAT(has_reals(a, LIST_OF(double, __VA_ARGS__)), "%s", #a)
#define EXPECT_INTEGERS(a, ...) EXPECT_THAT(has_integers(a, LIST_OF(int64_t, __VA_ARGS__)), "%s", #a)

/* `name` is the name of each type in a run of kiln_dtype. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is a name. */
#define FOR_TYPES(name, first, last)                           \
    for (kiln_dtype dtype = (first); dtype <= (last); dtype++) \
        for (const char *name = kiln_dtype_name(dtype); name; name = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
