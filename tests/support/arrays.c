#include "support/arrays.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

bool has_values(kiln_array *a, size_t count, const double *expected) {
    double *got = malloc(count * sizeof *got + 1);
    bool is_same = got && kiln_to_host(a, KILN_F64, got, count * sizeof *got) == KILN_OK;
    for (size_t i = 0; is_same && i < count; i++) {
        is_same = got[i] == expected[i] || (isnan(got[i]) && isnan(expected[i]));
        if (!is_same) printf("element %zu is %.17g, not %.17g\n", i, got[i], expected[i]);
    }
    free(got);
    return is_same;
}

kiln_array *stored_pattern(kiln_shape shape, kiln_dtype dtype) {
    kiln_scope caller = kiln_current_scope();
    KILN_SCOPE;
    kiln_array *counted = kiln_arange(0, kiln_size(kiln_zeros(shape, dtype)), 1, KILN_I64);
    kiln_array *made = kiln_astype(kiln_remainder(kiln_reshape(counted, shape), 251), dtype);
    return kiln_keep(kiln_eval(made) == KILN_OK ? made : kiln_error_array(), caller);
}

kiln_stats start_counting(void) {
    kiln_reset_peak_bytes();
    return kiln_get_stats();
}
