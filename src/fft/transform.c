/* The operation: dividing a transform into those that one call can do, and its adjoint. */
#include "fft/transform.h"

#include "array/formulas.h"
#include "graph/operation.h"

kiln_shape transformed_shape(const node *x, const transform *wanted) {
    kiln_shape shape = *shape_of(x);
    if (wanted->kind == FFT_FROM_REAL) shape.extents[wanted->real_axis] = wanted->real_length / 2 + 1;
    if (wanted->kind == FFT_TO_REAL) shape.extents[wanted->real_axis] = wanted->real_length;
    return shape;
}

kiln_dtype transformed_dtype(const node *x, const transform *wanted) {
    return wanted->kind == FFT_TO_REAL ? real_dtype(x->dtype) : promote(x->dtype, KILN_C64);
}

node *is_unpaired_bin(const transform *of, int rank) {
    node *bin = node_iota(of->real_length / 2 + 1, of->real_axis, rank);
    return node_binary(IR_OR, equal(bin, constant_like(bin, 0)),
                       equal(add(bin, bin), node_integer(KILN_I64, of->real_length)));
}

static transform complex_along(axis_set axes, fft_kind like) {
    return (transform){like == FFT_FORWARD || like == FFT_FROM_REAL ? FFT_FORWARD : FFT_BACKWARD, axes, 0, 0};
}

/* The first of the axes, until no more than `most` are left. The real one is always left. */
static axis_set axes_beyond(const transform *wanted, int most) {
    axis_set beyond = 0, others = wanted->axes & ~(has_real_side(wanted->kind) ? 1u << wanted->real_axis : 0);
    for (int left = __builtin_popcount(wanted->axes); left > most; left--)
        beyond |= 1u << __builtin_ctz(others & ~beyond);
    return beyond;
}

static node *in_steps(const fft_library *library, node *x, transform wanted) {
    if (!x || !wanted.axes) return x;
    transform rest = complex_along(axes_beyond(&wanted, library ? library->most_axes : 1), wanted.kind);
    wanted.axes &= ~rest.axes;
    if (wanted.kind == FFT_TO_REAL && !(x = in_steps(library, x, rest))) return NULL;
    x = library ? transform_by_library(library, x, &wanted) : transform_by_own_kernels(x, &wanted);
    return wanted.kind == FFT_TO_REAL ? x : in_steps(library, x, rest);
}

static node *compute(node *x, transform wanted) {
    kiln_shape shape = transformed_shape(x, &wanted);
    kiln_dtype dtype = transformed_dtype(x, &wanted);
    if (x->size == 0) return node_on(node_broadcast(node_literal(dtype, 0), &shape), x->owner);
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.extents[axis] == 1) wanted.axes &= ~(1u << axis);
    const fft_library *library = find_fft_library(x->owner, real_dtype(dtype));
    if (!has_real_side(wanted.kind) || wanted.real_length > 1) return in_steps(library, x, wanted);
    x = in_steps(library, node_cast(x, promote(dtype, KILN_C64)), complex_along(wanted.axes, wanted.kind));
    return wanted.kind == FFT_TO_REAL ? real_part(x) : x;
}

static kiln_status run(application *applied) {
    applied->outputs[0] = compute(applied->inputs[0], *(const transform *)applied->settings);
    return KILN_OK;
}

/* A bin of half a spectrum also stands for its mirror image, unless it is its own. */
static node *weigh_pairs(ir_op op, node *half, const transform *of) {
    if (!half) return NULL;
    kiln_dtype real = real_dtype(half->dtype);
    return scale_parts(
        op, half,
        node_select(is_unpaired_bin(of, rank_of(half)), node_literal(real, 1), node_literal(real, 2)));
}

static kiln_status reverse(const application *applied, node *const *output_cotangents, const bool *is_wanted,
                           node **input_cotangents) {
    static const fft_kind opposites[] = {[FFT_FORWARD] = FFT_BACKWARD,
                                         [FFT_BACKWARD] = FFT_FORWARD,
                                         [FFT_FROM_REAL] = FFT_TO_REAL,
                                         [FFT_TO_REAL] = FFT_FROM_REAL};
    node *x = output_cotangents[0];
    if (!x || !is_wanted[0]) return KILN_OK;
    transform adjoint = *(const transform *)applied->settings;
    adjoint.kind = opposites[adjoint.kind];
    x = apply_transform(adjoint.kind == FFT_TO_REAL ? weigh_pairs(IR_DIVIDE, x, &adjoint) : x, &adjoint);
    input_cotangents[0] = adjoint.kind == FFT_FROM_REAL ? weigh_pairs(IR_MULTIPLY, x, &adjoint) : x;
    return input_cotangents[0] ? KILN_OK : last_status();
}

node *apply_transform(node *x, const transform *wanted) {
    static const operation fourier = {"fft", .run = run, forward_of_multilinear, reverse};
    return result_of_operation(&(application){&fourier, wanted, sizeof *wanted, 1, 1, .inputs = {x}});
}
