/* Arrays whose elements are those of another, repeated or shifted along axes. */
#include "kiln/manipulation.h"

#include "array/arguments.h"
#include "array/formulas.h"
#include "array/joining.h"
#include "array/reductions.h"
#include "array/transfers.h"
#include "graph/operation.h"
#include "routines/scan.h"
#include "routines/search.h"

#include <inttypes.h>
#include <math.h>

static node *integer(int64_t value) { return node_integer(KILN_I64, value); }

/* `places` are in range, and have the shape of an iota along the axis. */
static node *gather_along(node *x, int axis, node *places) {
    node *coordinates[KILN_MAX_RANK];
    for (int k = 0; k < rank_of(x); k++)
        coordinates[k] = k == axis ? places : node_iota(extent_of(x, k), k, rank_of(x));
    return node_gather(x, coordinates);
}

/* ---- Repeating ---- */

static node *refuse_count(int64_t count) {
    return refuse_node(KILN_ERROR_VALUE, cause("a count is %" PRId64, count), "Give counts of 0 or more.");
}

/* Repeats each place on the axis, or else the whole run of them, by broadcasting a new axis beside it. */
static node *repeat_along(node *x, int axis, int64_t count, bool each_place) {
    if (!x || count == 1) return x;
    if (count < 0) return refuse_count(count);
    kiln_shape before = *shape_of(x), result = before;
    before.rank = axis + each_place;
    kiln_shape split = KILN_SHAPE(shape_size(&before), 1, 1);
    for (int k = axis + each_place; k < rank_of(x); k++) split.extents[2] *= extent_of(x, k);
    kiln_shape spread = KILN_SHAPE(split.extents[0], count, split.extents[2]);
    if (__builtin_mul_overflow(result.extents[axis], count, &result.extents[axis]))
        result.extents[axis] = INT64_MAX;
    if (check_shape(&result) || check_shape(&spread)) return NULL;
    return node_reshape(node_broadcast(node_reshape(x, &split), &spread), &result);
}

/* One wait brings both answers: a negative count makes the sum NaN, and doubles cannot wrap. */
static kiln_status total_of_counts(node *counts, int64_t *total) {
    node *real = node_cast(counts, KILN_F64);
    node *is_negative = node_binary(IR_LESS, real, constant_like(real, 0));
    node *sum = reduce_with(IR_ADD, node_select(is_negative, constant_like(real, NAN), real),
                            (reduced_axes){1, false});
    double found = 0;
    TRY(sum ? node_to_host(sum, &found) : last_status());
    if (isnan(found)) return refuse(KILN_ERROR_VALUE, "a count is negative", "Give counts of 0 or more.");
    if (found >= 0x1p53)
        return refuse(KILN_ERROR_SHAPE, cause("the counts add up to %g", found),
                      "Check how they were computed.");
    *total = (int64_t)found;
    return KILN_OK;
}

static node *repeat_by_counts(node *x, int axis, node *counts) {
    counts = node_broadcast(counts, &KILN_SHAPE(extent_of(x, axis)));
    if (!counts) return NULL;
    int64_t total = 0;
    hold_node(x);
    kiln_status status = total_of_counts(hold_node(counts), &total);
    drop_node(counts);
    drop_node(x);
    if (status != KILN_OK) return NULL;
    if (total == 0) return node_slice(x, axis, 0, 0, 1);
    node *ends = scan_along(IR_ADD, node_cast(counts, KILN_I64), 0);
    return gather_along(x, axis, search_sorted(ends, node_iota(total, axis, rank_of(x)), true));
}

kiln_array *(kiln_repeat)(kiln_array *x, kiln_arg repeats, int axis) {
    PUBLIC_CALL;
    node *value = read_array(x), *counts = of_kind(read_operand(repeats, KILN_DEFAULT_DTYPE), KINDS_EXACT);
    if (!value || !counts || resolve_axis(axis, rank_of(value), &axis)) return publish(NULL);
    return publish(is_number(repeats) ? repeat_along(value, axis, repeats.as.integer, true)
                                      : repeat_by_counts(value, axis, counts));
}

static kiln_shape with_rank(const kiln_shape *shape, int64_t rank) {
    kiln_shape result = {.rank = rank};
    for (int64_t axis = 0, added = rank - shape->rank; axis < rank; axis++)
        result.extents[axis] = axis < added ? 1 : shape->extents[axis - added];
    return result;
}

static node *repeat_on_every_axis(node *x, const kiln_shape *given, bool each_place) {
    int64_t rank = larger(rank_of(x), given->rank);
    kiln_shape counts = with_rank(given, rank), shape = with_rank(shape_of(x), rank);
    x = node_reshape(x, &shape);
    for (int axis = 0; axis < rank; axis++) x = repeat_along(x, axis, counts.extents[axis], each_place);
    return x;
}

kiln_array *kiln_tile(kiln_array *x, kiln_shape repetitions) {
    PUBLIC_CALL;
    node *value = read_array(x);
    if (!value || check_shape(&(kiln_shape){.rank = repetitions.rank})) return publish(NULL);
    return publish(repeat_on_every_axis(value, &repetitions, false));
}

kiln_array *kiln_kron(kiln_array *a, kiln_array *b) {
    PUBLIC_CALL;
    node *outer = read_array(a), *inner = read_array(b);
    if (!outer || !inner) return publish(NULL);
    kiln_dtype dtype = promote(outer->dtype, inner->dtype);
    return publish(multiply(node_cast(repeat_on_every_axis(outer, shape_of(inner), true), dtype),
                            node_cast(repeat_on_every_axis(inner, shape_of(outer), false), dtype)));
}

/* ---- Rolling and padding ---- */

static int64_t modulo(int64_t value, int64_t period) { return (value % period + period) % period; }

typedef struct {
    int64_t shift; /* From 0 to the extent. */
    int axis;
} rolling;

static kiln_status run_roll(application *applied) {
    const rolling *by = applied->settings;
    node *x = applied->inputs[0];
    int64_t extent = extent_of(x, by->axis);
    node *place = subtract(node_iota(extent, by->axis, rank_of(x)), integer(by->shift));
    node *has_wrapped = node_binary(IR_LESS, place, constant_like(place, 0));
    applied->outputs[0] =
        gather_along(x, by->axis, node_select(has_wrapped, add(place, integer(extent)), place));
    return KILN_OK;
}

static node *rolled(node *x, rolling by);

/* Rolling back fuses, where the adjoint of a gather would scatter. */
static kiln_status reverse_roll(const application *applied, node *const *cotangent, const bool *is_wanted,
                                node **result) {
    (void)is_wanted;
    const rolling *by = applied->settings;
    *result = rolled(*cotangent, (rolling){extent_of(*cotangent, by->axis) - by->shift, by->axis});
    return *result ? KILN_OK : last_status();
}

static node *rolled(node *x, rolling by) {
    static const operation roll = {"roll", .run = run_roll, forward_of_multilinear, reverse_roll};
    return result_of_operation(&(application){&roll, &by, sizeof by, 1, 1, .inputs = {x}});
}

kiln_array *kiln_roll(kiln_array *x, int64_t shift, int axis) {
    PUBLIC_CALL;
    node *value = read_array(x);
    if (!value || resolve_axis(axis, rank_of(value), &axis)) return publish(NULL);
    int64_t extent = extent_of(value, axis);
    return publish(extent <= 1 ? value : rolled(value, (rolling){modulo(shift, extent), axis}));
}

/* For each place on a padded axis, the place that it copies. */
static node *padded_places(node *counter, int64_t before, int64_t extent, kiln_pad_mode mode) {
    if (mode == KILN_PAD_EDGE || extent == 1) {
        node *place = node_binary(IR_MAXIMUM, subtract(counter, integer(before)), constant_like(counter, 0));
        return node_binary(IR_MINIMUM, place, integer(extent - 1));
    }
    int64_t period = mode == KILN_PAD_WRAP        ? extent
                     : mode == KILN_PAD_SYMMETRIC ? 2 * extent
                                                  : 2 * extent - 2;
    node *phase = node_binary(IR_REMAINDER, add(counter, integer(modulo(-before, period))), integer(period));
    if (mode == KILN_PAD_WRAP) return phase;
    return node_binary(IR_MINIMUM, phase, subtract(integer(period - (mode == KILN_PAD_SYMMETRIC)), phase));
}

static node *pad_by_copying(node *x, const kiln_shape *before, const kiln_shape *padded, kiln_pad_mode mode) {
    node *coordinates[KILN_MAX_RANK];
    for (int axis = 0; axis < rank_of(x); axis++) {
        coordinates[axis] = node_iota(padded->extents[axis], axis, rank_of(x));
        if (padded->extents[axis] == extent_of(x, axis)) continue;
        if (extent_of(x, axis) == 0)
            return refuse_node(
                KILN_ERROR_VALUE,
                cause("axis %d of shape %s has no elements to pad with", axis, show_shape(shape_of(x)).text),
                "Pad it with a constant.");
        coordinates[axis] = padded_places(coordinates[axis], before->extents[axis], extent_of(x, axis), mode);
    }
    return node_gather(x, coordinates);
}

static node *pad_with_one_value(node *x, const kiln_shape *before, const kiln_shape *padded, node *value) {
    layout inside = dense_layout(padded);
    for (int axis = 0; axis < rank_of(x); axis++)
        slice_axis(&inside, axis, before->extents[axis], extent_of(x, axis), 1);
    return node_overlay(node_broadcast(node_reshape(value, &KILN_SCALAR_SHAPE), padded), &inside, x);
}

/* Axis by axis, so that the corners have the later axis's value, as in NumPy. */
static node *pad_with_values(node *x, const kiln_shape *widths, node *values) {
    values = node_broadcast(values, &KILN_SHAPE(rank_of(x), 2));
    for (int axis = 0; x && axis < rank_of(x); axis++) {
        node *margins[2];
        for (int side = 0; side < 2; side++) {
            kiln_shape margin = *shape_of(x);
            margin.extents[axis] = widths[side].extents[axis];
            margins[side] = node_broadcast(node_view(values, &(layout){.offset = 2 * axis + side}), &margin);
        }
        x = concatenate(3, (node *[]){margins[0], x, margins[1]}, axis);
    }
    return x;
}

/* Gives `widths` an entry for every axis, and adds them to `padded`. */
static kiln_status add_widths(kiln_shape *widths, kiln_shape *padded) {
    if (widths->rank != 1 && widths->rank != padded->rank)
        return refuse(KILN_ERROR_SHAPE,
                      cause("there are %" PRId64 " widths for %" PRId64 " axes", widths->rank, padded->rank),
                      "Give one for every axis, or one for them all.");
    for (int axis = 0; axis < padded->rank; axis++) {
        int64_t width = widths->extents[axis] = widths->extents[widths->rank == 1 ? 0 : axis];
        if (width < 0)
            return refuse(KILN_ERROR_VALUE, cause("a width is %" PRId64, width), "Give widths of 0 or more.");
        padded->extents[axis] += smaller(width, 2 * MAX_ELEMENTS);
    }
    return check_shape(padded);
}

static node *pad(node *x, kiln_shape *widths, kiln_pad_mode mode, kiln_arg constant) {
    kiln_shape padded = *shape_of(x);
    if (add_widths(&widths[0], &padded) || add_widths(&widths[1], &padded)) return NULL;
    if ((unsigned)mode > KILN_PAD_WRAP)
        return refuse_node(KILN_ERROR_VALUE, cause("%d is not a mode", (int)mode),
                           "Name one, such as KILN_PAD_EDGE.");
    if (mode != KILN_PAD_CONSTANT && constant.kind != KILN_ARG_NONE)
        return refuse_node(KILN_ERROR_VALUE, "constant_values is given, but the mode is not constant",
                           "Leave it out.");
    if (mode != KILN_PAD_CONSTANT) return pad_by_copying(x, &widths[0], &padded, mode);
    node *values = constant.kind == KILN_ARG_NONE ? constant_like(x, 0) : read_operand(constant, x->dtype);
    if (!values) return NULL;
    return node_on(values->size == 1 ? pad_with_one_value(x, &widths[0], &padded, values)
                                     : pad_with_values(x, widths, values),
                   x->owner);
}

kiln_array *kiln_pad_ex(kiln_array *x, kiln_shape before, kiln_shape after, kiln_pad_mode mode,
                        const kiln_pad_options *given) {
    PUBLIC_CALL_NAMED("kiln_pad");
    kiln_pad_options options;
    node *value = read_array(x);
    if (!value || copy_options(given, &options, sizeof options)) return publish(NULL);
    return publish(pad(value, (kiln_shape[]){before, after}, mode, options.constant_values));
}

kiln_array *kiln_pad(kiln_array *x, kiln_shape before, kiln_shape after, kiln_pad_mode mode) {
    return kiln_pad_ex(x, before, after, mode, NULL);
}
