/* Which frequency each bin has, and putting the bins in that order. */
#include "kiln/fft.h"

#include "array/arguments.h"
#include "array/formulas.h"

#include <inttypes.h>

/* The bins from `wrap` on have negative frequencies. */
static node *frequencies(int64_t n, double spacing, kiln_dtype dtype, int64_t count, int64_t wrap) {
    if (resolve_dtype(&dtype, KILN_F64) || require_kind(dtype, KIND_REAL)) return NULL;
    if (n < 1 || spacing == 0)
        return refuse_node(KILN_ERROR_VALUE, cause("there are %" PRId64 " samples, %g apart", n, spacing),
                           "Give at least one sample, and a spacing that is not 0.");
    node *bin = node_iota(count, 0, 1);
    bin = node_select(node_binary(IR_LESS, bin, node_integer(KILN_I64, wrap)), bin,
                      subtract(bin, node_integer(KILN_I64, n)));
    return node_cast(multiply(node_cast(bin, KILN_F64), node_real(KILN_F64, 1 / ((double)n * spacing))),
                     dtype);
}

kiln_array *kiln_fft_fftfreq(int64_t n, double d, kiln_dtype dtype) {
    PUBLIC_CALL;
    return publish(frequencies(n, d, dtype, n, n - n / 2));
}

kiln_array *kiln_fft_rfftfreq(int64_t n, double d, kiln_dtype dtype) {
    PUBLIC_CALL;
    return publish(frequencies(n, d, dtype, n / 2 + 1, n));
}

static node *shifted(node *x, const kiln_axes *axes, bool is_inverse) {
    axis_set set;
    if (!x || resolve_axes(axes, rank_of(x), &set)) return NULL;
    if (x->size <= 1) return x;
    node *coordinates[KILN_MAX_RANK];
    for (int axis = 0; axis < rank_of(x); axis++) {
        int64_t extent = extent_of(x, axis), first = is_inverse ? extent / 2 : extent - extent / 2;
        coordinates[axis] = node_iota(extent, axis, rank_of(x));
        if (!(set >> axis & 1)) continue;
        node *place = add(coordinates[axis], node_integer(KILN_I64, first)),
             *end = node_integer(KILN_I64, extent);
        coordinates[axis] = node_select(node_binary(IR_LESS, place, end), place, subtract(place, end));
    }
    return node_gather(x, coordinates);
}

kiln_array *kiln_fft_fftshift(kiln_array *x, kiln_axes axes) {
    PUBLIC_CALL;
    return publish(shifted(read_array(x), &axes, false));
}

kiln_array *kiln_fft_ifftshift(kiln_array *x, kiln_axes axes) {
    PUBLIC_CALL;
    return publish(shifted(read_array(x), &axes, true));
}
