/* Arrays of random numbers from the usual distributions. */
#include "array/arguments.h"
#include "array/capture.h"
#include "array/draws.h"
#include "array/formulas.h"
#include "base/table.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

kiln_rng kiln_rng_seed(uint64_t seed) { return (kiln_rng){seed, 0}; }

static node *unsigned_number(uint64_t value) { return node_scalar(KILN_U64, (scalar){{value}}); }

static node *positions_in(const kiln_shape *shape) {
    return node_reshape(node_iota(shape_size(shape), 0, 1), shape);
}

node *run_sampler(const kiln_rng *rng, const char *sampler, kiln_dtype dtype, node *positions,
                  node *parameter) {
    node *operands[] = {unsigned_number(rng->seed), vary_with_replay(unsigned_number(rng->draws)), positions,
                        parameter};
    return node_function(library_function(sampler, dtype), dtype, 4, operands);
}

node *draw_below(const kiln_rng *rng, node *bound, const kiln_shape *shape) {
    return run_sampler(rng, "random_below", KILN_U64, positions_in(shape), bound);
}

static _Thread_local uint64_t draw_checksum;

uint64_t kiln_rng_checksum(void) { return draw_checksum; }

void reset_draw_checksum(uint64_t earlier) { draw_checksum = earlier; }

kiln_array *publish_draw(kiln_rng *rng, node *drawn) {
    kiln_array *result = publish(drawn);
    if (drawn && !call_has_failed()) draw_checksum += hash_word(hash_word(0, rng->seed), rng->draws++);
    return result;
}

/* One Philox block gives 16 bytes. Drawn as a matrix with a row for each block, and then flattened,
 * neighbouring elements are seen to share their block, and a kernel computes it once. */
static node *draw_words(const kiln_rng *rng, const char *sampler, const kiln_shape *shape, kiln_dtype dtype) {
    int64_t words = 16 / (int64_t)kiln_dtype_size(dtype);
    node *blocks = node_iota(divide_up(shape_size(shape), words), 0, 2);
    return node_reshape(run_sampler(rng, sampler, dtype, blocks, node_iota(words, 1, 2)), shape);
}

/* ---- Arguments ---- */

static kiln_dtype drawing_dtype(kiln_dtype dtype) { return promote(dtype, KILN_F32); }

/* Settles the shape and type of a draw of these kinds, which has `count` parameters. */
static kiln_status prepare_draw(const kiln_rng *rng, int count, const kiln_arg *parameters, kiln_shape *shape,
                                kiln_dtype *dtype, dtype_kinds kinds) {
    TRY(require_pointer(rng, "rng"));
    TRY(check_shape(shape));
    TRY(resolve_dtype(dtype, kinds == KIND_REAL ? KILN_F64 : KILN_I64));
    if (!is_kind(*dtype, kinds))
        return refuse(KILN_ERROR_TYPE, cause("it cannot draw numbers of type %s", kiln_dtype_name(*dtype)),
                      kinds == KIND_REAL ? "Ask for a real floating type." : "Ask for an integer type.");
    bool is_shape_given = shape->rank > 0;
    for (int i = 0; i < count; i++) {
        TRY(require_kind(dtype_of_operand(parameters[i]), KINDS_ORDERED));
        if (is_number(parameters[i])) continue;
        const kiln_shape *own = &open_array(parameters[i].as.array)->view.shape;
        TRY(is_shape_given ? check_broadcast(own, shape) : broadcast_shapes(shape, own));
    }
    return KILN_OK;
}

static double scalar_value(const node *number) {
    double value;
    write_scalar(&value, convert_scalar(number->as.scalar.value, number->dtype, KILN_F64), KILN_F64);
    return value;
}

/* A parameter that lies between 0 and `most`. */
typedef struct {
    const char *name;
    double most;
    ir_check check;
} domain;

#define DOMAIN(name, most, advice)                                                                \
    {                                                                                             \
        name, most, {                                                                             \
            KILN_ERROR_VALUE, "entry {} of the " name " of a random draw is out of range", advice \
        }                                                                                         \
    }
static const domain deviations = DOMAIN("standard deviation", INFINITY, "Give a deviation of 0 or more."),
                    scales = DOMAIN("scale", INFINITY, "Give a scale of 0 or more."),
                    gamma_shapes =
                        DOMAIN("shape parameter", INFINITY, "Give a shape parameter of 0 or more."),
                    poisson_means = DOMAIN("mean", 9.2e18, "Give a mean from 0 to 9.2e18.");

static node *is_between_zero_and(double most, node *x) {
    return node_binary(IR_AND, node_binary(IR_LESS_EQUAL, constant_like(x, 0), x),
                       node_binary(IR_LESS_EQUAL, x, constant_like(x, most)));
}

/* `value`, whose position a failed check reports. */
static node *check_entries(node *value, node *holds, const ir_check *check) {
    return holds ? node_check(value, holds, check, 1, (node *[]){positions_in(shape_of(holds))}) : NULL;
}

static node *read_parameter(kiln_arg given, kiln_dtype dtype, const domain *allowed) {
    node *value = read_operand(given, dtype);
    if (!is_number(given))
        return check_entries(value, is_between_zero_and(allowed->most, value), &allowed->check);
    if (!value) return NULL;
    double number = scalar_value(value);
    if (number >= 0 && number <= allowed->most) return value;
    return refuse_node(KILN_ERROR_VALUE, cause("the %s cannot be %g", allowed->name, number),
                       allowed->check.remedy);
}

/* ---- Real distributions ---- */

kiln_array *kiln_random_uniform(kiln_rng *rng, kiln_shape shape, kiln_dtype dtype) {
    PUBLIC_CALL;
    if (prepare_draw(rng, 0, NULL, &shape, &dtype, KIND_REAL)) return publish(NULL);
    node *drawn = draw_words(rng, "random_uniform", &shape, drawing_dtype(dtype));
    if (kiln_dtype_size(dtype) == 2) {
        /* Rounding to 16 bits could give 1, so the extra bits are cut off first. */
        node *steps = constant_like(drawn, dtype == KILN_F16 ? 1 << 11 : 1 << 8);
        drawn = divide(rounded(IR_FLOOR, multiply(drawn, steps)), steps);
    }
    return publish_draw(rng, node_cast(drawn, dtype));
}

static node *width_between(node *low, node *high) {
    static const ir_check check = {KILN_ERROR_VALUE,
                                   "entry {} of the bounds of a uniform draw is not a range",
                                   "Give bounds with low <= high, whose difference is finite in the type."};
    node *width = subtract(high, low);
    if (!width) return NULL;
    double most = width->dtype == KILN_F32 ? FLT_MAX : DBL_MAX;
    if (low->kind != NODE_SCALAR || high->kind != NODE_SCALAR)
        return check_entries(width, is_between_zero_and(most, width), &check);
    double from = scalar_value(low), to = scalar_value(high);
    if (from <= to && to - from <= most) return width;
    return refuse_node(KILN_ERROR_VALUE, cause("it cannot draw from %g to %g", from, to), check.remedy);
}

kiln_array *(kiln_random_uniform_with)(kiln_rng *rng, kiln_arg low, kiln_arg high, kiln_shape shape,
                                       kiln_dtype dtype) {
    PUBLIC_CALL;
    if (prepare_draw(rng, 2, (kiln_arg[]){low, high}, &shape, &dtype, KIND_REAL)) return publish(NULL);
    kiln_dtype working = drawing_dtype(dtype);
    node *from = read_operand(low, dtype), *to = read_operand(high, dtype), *start = node_cast(from, working);
    node *width = width_between(start, node_cast(to, working));
    node *drawn = add(start, multiply(width, draw_words(rng, "random_uniform", &shape, working)));
    /* Rounding can reach the upper bound, which is excluded. */
    return publish_draw(rng, node_binary(IR_MINIMUM, node_cast(drawn, dtype), next_after(to, from)));
}

kiln_array *kiln_random_normal(kiln_rng *rng, kiln_shape shape, kiln_dtype dtype) {
    PUBLIC_CALL;
    if (prepare_draw(rng, 0, NULL, &shape, &dtype, KIND_REAL)) return publish(NULL);
    return publish_draw(rng,
                        node_cast(draw_words(rng, "random_normal", &shape, drawing_dtype(dtype)), dtype));
}

kiln_array *(kiln_random_normal_with)(kiln_rng *rng, kiln_arg mean, kiln_arg deviation, kiln_shape shape,
                                      kiln_dtype dtype) {
    PUBLIC_CALL;
    if (prepare_draw(rng, 2, (kiln_arg[]){mean, deviation}, &shape, &dtype, KIND_REAL)) return publish(NULL);
    kiln_dtype working = drawing_dtype(dtype);
    node *offsets = multiply(read_parameter(deviation, working, &deviations),
                             draw_words(rng, "random_normal", &shape, working));
    return publish_draw(rng, node_cast(add(read_operand(mean, working), offsets), dtype));
}

static kiln_array *publish_scaled(kiln_rng *rng, node *drawn, kiln_arg scale, kiln_dtype dtype) {
    node *factor = read_parameter(scale, drawing_dtype(dtype), &scales);
    return publish_draw(rng, node_cast(multiply(factor, drawn), dtype));
}

kiln_array *(kiln_random_exponential)(kiln_rng *rng, kiln_arg scale, kiln_shape shape, kiln_dtype dtype) {
    PUBLIC_CALL;
    if (prepare_draw(rng, 1, &scale, &shape, &dtype, KIND_REAL)) return publish(NULL);
    return publish_scaled(rng, draw_words(rng, "random_exponential", &shape, drawing_dtype(dtype)), scale,
                          dtype);
}

kiln_array *(kiln_random_gamma)(kiln_rng *rng, kiln_arg k, kiln_arg scale, kiln_shape shape,
                                kiln_dtype dtype) {
    PUBLIC_CALL;
    if (prepare_draw(rng, 2, (kiln_arg[]){k, scale}, &shape, &dtype, KIND_REAL)) return publish(NULL);
    kiln_dtype working = drawing_dtype(dtype);
    node *drawn = run_sampler(rng, "random_gamma", working, positions_in(&shape),
                              read_parameter(k, working, &gamma_shapes));
    return publish_scaled(rng, drawn, scale, dtype);
}

/* ---- Integer distributions ---- */

kiln_array *(kiln_random_poisson)(kiln_rng *rng, kiln_arg mean, kiln_shape shape) {
    PUBLIC_CALL;
    kiln_dtype dtype = KILN_I64;
    if (prepare_draw(rng, 1, &mean, &shape, &dtype, KINDS_EXACT)) return publish(NULL);
    return publish_draw(rng, run_sampler(rng, "random_poisson", dtype, positions_in(&shape),
                                         read_parameter(mean, KILN_F64, &poisson_means)));
}

static const ir_check integer_bounds = {
    KILN_ERROR_VALUE, "entry {} of the bounds of a draw of integers is not a range of the result's type",
    "Give a low bound that is below the high one, and a type that holds every value between them."};

static bool is_below_zero(kiln_arg number) {
    return number.kind == KILN_ARG_INTEGER && number.as.integer < 0;
}

static bool is_below(kiln_arg a, kiln_arg b) {
    return is_below_zero(a) == is_below_zero(b) ? a.as.natural < b.as.natural : is_below_zero(a);
}

static bool holds_number(kiln_dtype dtype, kiln_arg number) {
    return dtype == KILN_BOOL ? number.as.natural <= 1 : number_fits(number, dtype);
}

static kiln_status check_plain_bounds(kiln_arg low, kiln_arg high, bool endpoint, kiln_dtype dtype) {
    bool is_empty = endpoint ? is_below(high, low) : !is_below(low, high);
    uint64_t last_bits = high.as.natural - !endpoint;
    kiln_arg last = is_below_zero(high) || last_bits > high.as.natural ? kiln_integer_arg((int64_t)last_bits)
                                                                       : kiln_unsigned_arg(last_bits);
    if (!is_empty && holds_number(dtype, low) && holds_number(dtype, last)) return KILN_OK;
    bool low_sign = is_below_zero(low), high_sign = is_below_zero(high);
    return refuse(KILN_ERROR_VALUE,
                  cause("the range [%s%" PRIu64 ", %s%" PRIu64 "%c %s%s", low_sign ? "-" : "",
                        low_sign ? -low.as.natural : low.as.natural, high_sign ? "-" : "",
                        high_sign ? -high.as.natural : high.as.natural, endpoint ? ']' : ')',
                        is_empty ? "is empty" : "does not fit in ", is_empty ? "" : kiln_dtype_name(dtype)),
                  integer_bounds.remedy);
}

/* A bound may be signed or unsigned whatever the result is, so it takes 65 bits. */
typedef struct {
    node *bits, *is_negative;
} wide_bound;

static wide_bound read_bound(kiln_arg given, bool is_excluded) {
    node *value = read_operand(given, KILN_DEFAULT_DTYPE), *bits = node_cast(value, KILN_U64);
    if (!is_excluded) return (wide_bound){bits, sign_bit(value)};
    return (wide_bound){subtract(bits, constant_like(bits, 1)),
                        node_binary(IR_LESS_EQUAL, value, constant_like(value, 0))};
}

static node *holds_bound(kiln_dtype dtype, wide_bound bound) {
    node *narrowed = node_cast(bound.bits, dtype);
    return node_binary(IR_AND, equal(node_cast(narrowed, KILN_U64), bound.bits),
                       equal(sign_bit(narrowed), bound.is_negative));
}

static node *is_range_of(kiln_dtype dtype, wide_bound first, wide_bound last) {
    return node_binary(IR_AND, node_binary(IR_AND, holds_bound(dtype, first), holds_bound(dtype, last)),
                       node_binary(IR_LESS_EQUAL, node_cast(first.bits, dtype), node_cast(last.bits, dtype)));
}

kiln_array *(kiln_random_integers_ex)(kiln_rng *rng, kiln_arg low, kiln_arg high, kiln_shape shape,
                                      kiln_dtype dtype, const kiln_random_integers_options *given) {
    PUBLIC_CALL_NAMED("kiln_random_integers");
    kiln_random_integers_options options;
    bool are_plain = is_number(low) && is_number(high);
    if (copy_options(given, &options, sizeof options) ||
        prepare_draw(rng, 2, (kiln_arg[]){low, high}, &shape, &dtype, KINDS_EXACT) ||
        require_kind(dtype_of_operand(low), KINDS_EXACT) ||
        require_kind(dtype_of_operand(high), KINDS_EXACT) ||
        (are_plain && check_plain_bounds(low, high, options.endpoint, dtype)))
        return publish(NULL);
    wide_bound first = read_bound(low, false), last = read_bound(high, !options.endpoint);
    node *count = add(subtract(last.bits, first.bits), constant_like(first.bits, 1));
    if (!are_plain) count = check_entries(count, is_range_of(dtype, first, last), &integer_bounds);
    return publish_draw(rng, node_cast(add(first.bits, draw_below(rng, count, &shape)), dtype));
}

kiln_array *(kiln_random_integers)(kiln_rng *rng, kiln_arg low, kiln_arg high, kiln_shape shape,
                                   kiln_dtype dtype) {
    return (kiln_random_integers_ex)(rng, low, high, shape, dtype, NULL);
}
