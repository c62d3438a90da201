#include "hard/values.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

kiln_array *value_of(const char *format, ...) {
    char statements[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(statements, sizeof statements, format, arguments);
    va_end(arguments);
    return kiln_expr_n(statements, NULL, 0, NULL);
}

static bool is_same_real(const void *found, const void *expected, size_t i) {
    double a = ((const double *)found)[i], b = ((const double *)expected)[i];
    if ((a == b && !signbit(a) == !signbit(b)) || (isnan(a) && isnan(b))) return true;
    printf("  element %zu is %.17g, not %.17g\n", i, a, b);
    return false;
}

static bool is_same_integer(const void *found, const void *expected, size_t i) {
    int64_t a = ((const int64_t *)found)[i], b = ((const int64_t *)expected)[i];
    if (a != b) printf("  element %zu is %" PRId64 ", not %" PRId64 "\n", i, a, b);
    return a == b;
}

static bool has_elements(kiln_array *a, kiln_dtype dtype, size_t count, const void *expected) {
    void *found = calloc(count + 1, 8);
    /* Evaluated first, it is computed as a user's would be, and not together with the conversion. */
    bool matches = found && kiln_eval(a) == KILN_OK && kiln_to_host(a, dtype, found, 8 * count) == KILN_OK;
    for (size_t i = 0; matches && i < count; i++)
        matches = (dtype == KILN_F64 ? is_same_real : is_same_integer)(found, expected, i);
    free(found);
    return matches;
}

bool has_reals(kiln_array *a, size_t count, const double *expected) {
    return has_elements(a, KILN_F64, count, expected);
}

bool has_integers(kiln_array *a, size_t count, const int64_t *expected) {
    return has_elements(a, KILN_I64, count, expected);
}
