#include "base/error.h"
#include "expr/registry.h"

static kiln_arg of_two(function_call *call) {
    kiln_array *x1 = array_at(call, 0), *x2 = array_at(call, 1);
    return kiln_array_arg(call->function.of_two_arrays(x1, x2));
}

static kiln_arg vecdot(function_call *call) {
    kiln_array *x1 = array_at(call, 0), *x2 = array_at(call, 1);
    return kiln_array_arg(kiln_vecdot(x1, x2, axis_at(call, 2)));
}

/* A count pairs that many of the last axes of x1 with the first of x2. */
static void read_paired_axes(function_call *call, int position, kiln_axes paired[2]) {
    const kiln_arg given = call->args[position];
    if (given.kind == KILN_ARG_TUPLE && given.count == 2) {
        for (int i = 0; i < 2; i++) {
            call->args[position] = given.as.items[i];
            paired[i] = axes_at(call, position);
        }
        return;
    }
    int64_t count = given.kind == KILN_ARG_TUPLE ? -1 : integer_at(call, position);
    if (count < 0 || count > KILN_MAX_RANK)
        require(call, fail(KILN_ERROR_VALUE,
                           cause("tensordot: 'axes' is neither a count from 0 to %d nor a pair of lists",
                                 KILN_MAX_RANK),
                           "Write axes=1, or axes=([1, 2], [0, 1])."));
    paired[0] = paired[1] = (kiln_axes){.count = (int32_t)count};
    for (int i = 0; i < count; i++) {
        paired[0].axes[i] = i - (int32_t)count;
        paired[1].axes[i] = i;
    }
}

static kiln_arg tensordot(function_call *call) {
    kiln_array *x1 = array_at(call, 0), *x2 = array_at(call, 1);
    kiln_axes paired[2];
    read_paired_axes(call, 2, paired);
    return kiln_array_arg(kiln_tensordot(x1, x2, paired[0], paired[1]));
}

static kiln_arg einsum(function_call *call) {
    const char *subscripts = text_at(call, 0);
    /* A lone list is an operand here, and not the list of them. */
    const kiln_arg given = call->args[1];
    call->args[1] = tuple_value(&given, 1);
    size_t count;
    kiln_array **operands = arrays_at(call, 1, &count);
    return kiln_array_arg(kiln_einsum_n(subscripts, count, operands));
}

static kiln_arg matmul_into(function_call *call) {
    kiln_array *out = array_at(call, 0), *x1 = array_at(call, 1), *x2 = array_at(call, 2);
    require(call, kiln_matmul_into(out, x1, x2, call->args[3], call->args[4]));
    return none_value();
}

static kiln_arg set_tf32(function_call *call) { return kiln_bool_arg(kiln_set_tf32(flag_at(call, 0))); }

static const function_row rows[] = {
    {{"dot", "", "x1, x2, /", "The sum of products over the last axis of x1 and the second to last of x2."},
     of_two,
     {.of_two_arrays = kiln_dot}},
    {{"einsum", "", "subscripts, /, *operands, optimize=True",
      "Sums of products over labelled axes, as in 'ij,jk->ik'. The order is always optimised."},
     einsum,
     {0}},
    {{"matmul", "linalg.matmul", "x1, x2, /", "The matrix product, x1 @ x2."},
     of_two,
     {.of_two_arrays = kiln_matmul}},
    {{"matmul_into", "", "out, x1, x2, /, *, alpha=1, beta=0", "Sets out to alpha * (x1 @ x2) + beta * out."},
     matmul_into,
     {0}},
    {{"outer", "linalg.outer", "x1, x2, /", "The product of each element of x1 with each of x2."},
     of_two,
     {.of_two_arrays = kiln_outer}},
    {{"set_tf32", "", "allowed, /",
      "Lets tensor cores round f32 factors to 11 bits. Gives the last setting."},
     set_tf32,
     {0}},
    {{"tensordot", "linalg.tensordot", "x1, x2, /, axes=2", "The sum of products over pairs of axes."},
     tensordot,
     {0}},
    {{"vecdot", "linalg.vecdot", "x1, x2, /, *, axis=-1", "The sum of conj(x1) * x2 along an axis."},
     vecdot,
     {0}},
};
DEFINE_FAMILY(products, rows);
