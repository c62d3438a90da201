/* Filled arrays, ranges and copies. */
#include "kiln/creation.h"

#include "array/arguments.h"
#include "array/formulas.h"

#include <math.h>

static kiln_array *fill(const kiln_shape *shape, kiln_arg value, kiln_dtype dtype, kiln_dtype fallback) {
    if (check_shape(shape) || resolve_dtype(&dtype, fallback)) return publish(NULL);
    return publish(node_broadcast(read_operand(value, dtype), shape));
}

kiln_array *(kiln_full)(kiln_shape shape, kiln_arg value, kiln_dtype dtype) {
    PUBLIC_CALL;
    return fill(&shape, value, dtype, dtype_of_operand(value));
}

kiln_array *kiln_zeros(kiln_shape shape, kiln_dtype dtype) {
    PUBLIC_CALL;
    return fill(&shape, kiln_integer_arg(0), dtype, KILN_F64);
}

kiln_array *kiln_ones(kiln_shape shape, kiln_dtype dtype) {
    PUBLIC_CALL;
    return fill(&shape, kiln_integer_arg(1), dtype, KILN_F64);
}

/* Zeros that are never read cost nothing, and leave no value to chance. */
kiln_array *kiln_empty(kiln_shape shape, kiln_dtype dtype) {
    PUBLIC_CALL;
    return kiln_zeros(shape, dtype);
}

__extension__ typedef __int128 wide_integer;

static wide_integer whole_value(kiln_arg number) {
    return number.kind == KILN_ARG_UNSIGNED ? (wide_integer)number.as.natural
                                            : (wide_integer)number.as.integer;
}

static double real_value(kiln_arg number) {
    return number.kind == KILN_ARG_REAL ? number.as.real : (double)whole_value(number);
}

static kiln_arg whole_arg(wide_integer value) {
    return value < 0 ? kiln_integer_arg((int64_t)value) : kiln_unsigned_arg((uint64_t)value);
}

typedef struct {
    int64_t length;
    kiln_arg first, second;
} progression;

static kiln_status measure_range(kiln_arg start, kiln_arg stop, kiln_arg step, progression *range) {
    double length;
    if (real_value(step) == 0)
        return refuse(KILN_ERROR_VALUE, "the step is 0", "Give a positive or negative step.");
    if (start.kind == KILN_ARG_REAL || stop.kind == KILN_ARG_REAL || step.kind == KILN_ARG_REAL) {
        double distance = real_value(stop) - real_value(start), steps = distance / real_value(step);
        length = steps == 0 && distance != 0 ? !signbit(steps) : ceil(steps);
        range->length = fabs(length) <= (double)MAX_ELEMENTS ? (int64_t)length : 0;
        range->second = kiln_real_arg(real_value(start) + real_value(step));
    } else {
        wide_integer by = whole_value(step),
                     count = (whole_value(stop) - whole_value(start) + by - (by > 0 ? 1 : -1)) / by;
        length = (double)count;
        range->length = count > 0 ? (int64_t)count : 0;
        range->second = whole_arg(whole_value(start) + by);
    }
    if (!(length <= (double)MAX_ELEMENTS))
        return refuse(KILN_ERROR_VALUE,
                      cause("the range from %g to %g by %g has no usable length", real_value(start),
                            real_value(stop), real_value(step)),
                      "Check the bounds and the step.");
    range->length = larger(range->length, 0);
    range->first = range->length > 0 ? start : kiln_integer_arg(0);
    if (range->length < 2) range->second = range->first;
    return KILN_OK;
}

/* As in NumPy, the step is the difference of the first two elements once they have the result's type. */
static node *range_of(const progression *range, kiln_dtype dtype) {
    kiln_dtype working = is_kind(dtype, KINDS_EXACT) ? KILN_I64 : promote(dtype, KILN_F32);
    node *first = node_cast(read_operand(range->first, dtype), working),
         *second = node_cast(read_operand(range->second, dtype), working);
    node *counter = node_iota(range->length, 0, 1);
    node *rest = add(first, multiply(node_cast(counter, working), subtract(second, first)));
    return node_cast(
        working == KILN_I64 ? rest : node_select(equal(counter, constant_like(counter, 0)), first, rest),
        dtype);
}

kiln_array *(kiln_arange)(kiln_arg start, kiln_arg stop, kiln_arg step, kiln_dtype dtype) {
    PUBLIC_CALL;
    bool has_stop = stop.kind != KILN_ARG_NONE;
    kiln_arg bounds[] = {has_stop ? start : kiln_integer_arg(0), has_stop ? stop : start,
                         step.kind == KILN_ARG_NONE ? kiln_integer_arg(1) : step};
    for (int i = 0; i < 3; i++)
        if (!is_number(bounds[i]) || bounds[i].kind == KILN_ARG_COMPLEX) {
            dtype_of_operand(bounds[i]);
            return publish(refuse_node(KILN_ERROR_TYPE,
                                       cause("a bound or the step is %s", describe_arg(bounds[i])),
                                       "Pass plain real numbers."));
        }
    progression range = {0};
    kiln_dtype natural = common_dtype(3, bounds);
    if (resolve_dtype(&dtype, natural == KILN_BOOL ? KILN_I64 : natural) ||
        require_kind(dtype, KINDS_NUMERIC) || measure_range(bounds[0], bounds[1], bounds[2], &range))
        return publish(NULL);
    return publish(range_of(&range, dtype));
}

kiln_array *kiln_astype(kiln_array *x, kiln_dtype dtype) {
    PUBLIC_CALL;
    node *value = read_array(x);
    return publish(value && resolve_dtype(&dtype, value->dtype) == KILN_OK ? node_cast(value, dtype) : NULL);
}

kiln_array *kiln_copy(kiln_array *x) {
    PUBLIC_CALL;
    return publish(node_copy(read_array(x)));
}
