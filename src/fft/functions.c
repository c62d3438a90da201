/* The public transforms: choosing axes and lengths, cutting and padding the input, and scaling the result. */
#include "kiln/fft.h"

#include "array/arguments.h"
#include "array/formulas.h"
#include "fft/transform.h"

#include <inttypes.h>
#include <math.h>

/* hfft and ihfft are irfft and rfft in the other direction. */
typedef struct {
    fft_kind kind;
    bool is_inverse;
} variant;

static node *read_signal(kiln_array *x, fft_kind kind) {
    node *value = read_array(x);
    if (value && kind == FFT_FROM_REAL && is_kind(value->dtype, KIND_COMPLEX))
        return refuse_node(KILN_ERROR_TYPE,
                           cause("it takes real data, not %s", kiln_dtype_name(value->dtype)),
                           "Use a complex transform such as fft, or take the real part first.");
    if (!value) return NULL;
    kiln_dtype dtype = is_kind(value->dtype, KINDS_EXACT) ? KILN_C128 : promote(value->dtype, KILN_C64);
    return node_cast(value, kind == FFT_FROM_REAL ? real_dtype(dtype) : dtype);
}

/* Lists the axes, counted from 0. */
static kiln_status list_axes(kiln_axes *axes, int rank, const kiln_shape *lengths, axis_set *set) {
    if (lengths->rank < 0 || lengths->rank > KILN_MAX_RANK)
        return refuse(KILN_ERROR_VALUE, cause("`s` cannot have %" PRId64 " lengths", lengths->rank),
                      "Write it with KILN_SHAPE.");
    if (axes->count == -1) {
        axes->count = lengths->rank ? (int32_t)lengths->rank : rank;
        for (int i = 0; i < axes->count; i++) axes->axes[i] = i - axes->count;
    }
    TRY(resolve_axes(axes, rank, set));
    for (int i = 0; i < axes->count; i++) TRY(resolve_axis(axes->axes[i], rank, &axes->axes[i]));
    if (lengths->rank == 0 || lengths->rank == axes->count) return KILN_OK;
    return refuse(KILN_ERROR_VALUE,
                  cause("the lengths %s are given for %d axes", show_shape(lengths).text, axes->count),
                  "Give one length for each axis.");
}

static kiln_status refuse_length(const node *x, int axis, int64_t length) {
    return refuse(KILN_ERROR_VALUE,
                  cause("the transform along axis %d of shape %s would have a length of %" PRId64, axis,
                        show_shape(shape_of(x)).text, length),
                  "Ask for a length of 1 or more, with `n` or `s`.");
}

/* Gives the shape in which every transformed axis has its full length. */
static kiln_status choose_lengths(const node *x, const kiln_axes *axes, const kiln_shape *given,
                                  fft_kind kind, kiln_shape *full) {
    *full = *shape_of(x);
    for (int i = 0; i < axes->count; i++) {
        int64_t *length = &full->extents[axes->axes[i]];
        if (given->rank == 0 && kind == FFT_TO_REAL && i == axes->count - 1) *length = 2 * (*length - 1);
        if (given->rank > 0 && given->extents[i] != -1) *length = given->extents[i];
        if (*length < 1) return refuse_length(x, axes->axes[i], *length);
    }
    return check_shape(full);
}

static node *cut_and_pad(node *x, const kiln_shape *shape) {
    for (int axis = 0; x && axis < shape->rank; axis++)
        x = node_slice(x, axis, 0, smaller(extent_of(x, axis), shape->extents[axis]), 1);
    if (!x || same_shape(shape_of(x), shape)) return x;
    layout corner = dense_layout(shape);
    corner.shape = *shape_of(x);
    return node_overlay(node_on(node_broadcast(constant_like(x, 0), shape), x->owner), &corner, x);
}

static node *normalised(node *x, kiln_fft_norm norm, bool is_inverse, double length) {
    if (!x || length == 1 || norm == (is_inverse ? KILN_FFT_FORWARD : KILN_FFT_BACKWARD)) return x;
    return scale_parts(IR_MULTIPLY, x,
                       node_real(real_dtype(x->dtype), 1 / (norm == KILN_FFT_ORTHO ? sqrt(length) : length)));
}

static kiln_status check_choices(fft_kind kind, const kiln_axes *axes, kiln_fft_norm norm) {
    if ((unsigned)norm > KILN_FFT_FORWARD)
        return refuse(KILN_ERROR_VALUE, cause("%d is not a norm", (int)norm),
                      "Pass KILN_FFT_BACKWARD, KILN_FFT_ORTHO or KILN_FFT_FORWARD.");
    if (!has_real_side(kind) || axes->count > 0) return KILN_OK;
    return refuse(KILN_ERROR_AXIS, "there is no axis to transform",
                  "Name at least one axis, of an array that has one.");
}

static node *fourier(kiln_array *given, variant which, kiln_axes axes, const kiln_shape *lengths,
                     kiln_fft_norm norm) {
    node *x = read_signal(given, which.kind);
    transform wanted = {.kind = which.kind};
    kiln_shape shape;
    if (!x || list_axes(&axes, rank_of(x), lengths, &wanted.axes) || check_choices(which.kind, &axes, norm) ||
        choose_lengths(x, &axes, lengths, which.kind, &shape))
        return NULL;
    double length = 1;
    for (int i = 0; i < axes.count; i++) length *= (double)shape.extents[axes.axes[i]];
    if (has_real_side(which.kind)) {
        wanted.real_axis = axes.axes[axes.count - 1];
        wanted.real_length = shape.extents[wanted.real_axis];
    }
    if (which.kind == FFT_TO_REAL) shape.extents[wanted.real_axis] = wanted.real_length / 2 + 1;
    x = cut_and_pad(x, &shape);
    x = apply_transform(which.kind == FFT_TO_REAL && !which.is_inverse ? conjugate(x) : x, &wanted);
    return normalised(which.kind == FFT_FROM_REAL && which.is_inverse ? conjugate(x) : x, norm,
                      which.is_inverse, length);
}

static kiln_array *along_one_axis(kiln_array *x, variant which, int axis, const kiln_fft_options *given) {
    kiln_fft_options options;
    if (!open_array(x) || copy_options(given, &options, sizeof options)) return publish(NULL);
    if (options.n < 0)
        return publish(refuse_node(KILN_ERROR_VALUE, cause("`n` is %" PRId64, options.n),
                                   "Ask for a length of 1 or more."));
    return publish(
        fourier(x, which, KILN_AXES(axis), &(kiln_shape){options.n != 0, {options.n}}, options.norm));
}

static kiln_array *along_axes(kiln_array *x, variant which, kiln_axes axes, const kiln_fftn_options *given) {
    kiln_fftn_options options;
    if (!open_array(x) || copy_options(given, &options, sizeof options)) return publish(NULL);
    return publish(fourier(x, which, axes, &options.s, options.norm));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): declarations, not products. */
#define TRANSFORM(name, run, place, options_type, kind, is_inverse)                             \
    kiln_array *kiln_fft_##name##_ex(kiln_array *x, place along, const options_type *options) { \
        PUBLIC_CALL_NAMED("kiln_fft_" #name);                                                   \
        return run(x, (variant){kind, is_inverse}, along, options);                             \
    }                                                                                           \
    kiln_array *kiln_fft_##name(kiln_array *x, place along) { return kiln_fft_##name##_ex(x, along, NULL); }
/* NOLINTEND(bugprone-macro-parentheses) */
TRANSFORM(fft, along_one_axis, int, kiln_fft_options, FFT_FORWARD, false)
TRANSFORM(ifft, along_one_axis, int, kiln_fft_options, FFT_BACKWARD, true)
TRANSFORM(rfft, along_one_axis, int, kiln_fft_options, FFT_FROM_REAL, false)
TRANSFORM(irfft, along_one_axis, int, kiln_fft_options, FFT_TO_REAL, true)
TRANSFORM(hfft, along_one_axis, int, kiln_fft_options, FFT_TO_REAL, false)
TRANSFORM(ihfft, along_one_axis, int, kiln_fft_options, FFT_FROM_REAL, true)
TRANSFORM(fftn, along_axes, kiln_axes, kiln_fftn_options, FFT_FORWARD, false)
TRANSFORM(ifftn, along_axes, kiln_axes, kiln_fftn_options, FFT_BACKWARD, true)
TRANSFORM(rfftn, along_axes, kiln_axes, kiln_fftn_options, FFT_FROM_REAL, false)
TRANSFORM(irfftn, along_axes, kiln_axes, kiln_fftn_options, FFT_TO_REAL, true)
