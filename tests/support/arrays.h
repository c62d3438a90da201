/* Shorthand for tests of arrays. */
#ifndef KILN_TEST_ARRAYS_H
#define KILN_TEST_ARRAYS_H

#include "support/test.h"

/* Whether the array's elements, in row-major order and as doubles, are exactly these. It prints a difference.
 */
bool has_values(kiln_array *a, size_t count, const double *expected);
#define EXPECT_VALUES(a, ...) \
    EXPECT(has_values(a, sizeof((double[]){__VA_ARGS__}) / sizeof(double), (double[]){__VA_ARGS__}))

/* A stored array whose element i is i % 251, which every type holds exactly but int8. */
kiln_array *stored_pattern(kiln_shape shape, kiln_dtype dtype);

/* How much a counter has grown since `before`. */
#define GROWTH(before, counter) ((int64_t)(kiln_get_stats().counter - (before).counter))
/* The counters now, with the peak started again. */
kiln_stats start_counting(void);

#endif
