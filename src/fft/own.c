/* Kiln's own transform: Stockham's passes for a length whose factors are small, and for any other Bluestein's
 * convolution at a length whose factors are. */
#include "array/formulas.h"
#include "fft/transform.h"
#include "routines/definitions.h"
#include "schedule/evaluate.h"

#include <inttypes.h>
#include <math.h>

enum { THREADS = 128, MOST_PASSES = 64 };
enum { OPERAND_DATA, OPERAND_ROOTS };
/* The data have three axes, and the middle one is transformed. */
enum { OUTER, ALONG, INNER };

/* The number of passes, or 0 if the length has a larger factor. */
static int choose_radices(int64_t length, int radices[MOST_PASSES]) {
    static const int known[] = {8, 4, 2, 3, 5, 7, 11, 13};
    int count = 0;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        for (; length % known[i] == 0; length /= known[i]) radices[count++] = known[i];
    return length == 1 ? count : 0;
}

static void add_pass(routine_planner *planning, int radix, int64_t done, place from, place to) {
    static const routine_input input = {"input_at", OPERAND_DATA, 1};
    const node *result = planning->value;
    int64_t butterflies = result->size / radix;
    const front_definition definitions[] = {
        define_type("REAL", real_dtype(result->dtype)),
        define_type("INDEX", result->size <= INT32_MAX ? KILN_U32 : KILN_I64),
        define_number(planning, "RADIX", radix),
        define_number(planning, "HAS_INNER", extent_of(result, INNER) > 1)};
    const routine_argument arguments[] = {{ARGUMENT_WRITES, to},
                                          {ARGUMENT_READS, operand_of(result, OPERAND_ROOTS)->number},
                                          {ARGUMENT_NUMBER, butterflies},
                                          {ARGUMENT_NUMBER, extent_of(result, ALONG) / radix},
                                          {ARGUMENT_NUMBER, extent_of(result, INNER)},
                                          {ARGUMENT_READS, from},
                                          {ARGUMENT_NUMBER, done},
                                          {ARGUMENT_NUMBER, extent_of(result, ALONG) / radix / done}};
    bool is_first = done == 1;
    add_routine_launch(planning,
                       &(routine_kernel){"fft", is_first ? "first_pass" : "later_pass", COUNT_OF(definitions),
                                         definitions, (int)COUNT_OF(arguments) - 3 * is_first, arguments,
                                         is_first, &input, .groups = divide_up(butterflies, THREADS),
                                         .group_size = THREADS});
}

/* The passes go to and fro between a temporary and the result, and end in the result. */
static void plan_passes(routine_planner *planning) {
    int radices[MOST_PASSES], count = choose_radices(extent_of(planning->value, ALONG), radices);
    place places[2] = {routine_result(planning)};
    if (count > 1) places[1] = routine_temporary(planning, node_bytes(planning->value));
    int64_t done = 1;
    for (int pass = 0; pass < count; done *= radices[pass++])
        add_pass(planning, radices[pass], done, places[(count - pass) % 2], places[(count - pass + 1) % 2]);
}

/* exp(-2 pi i k / n), for k from 0 to n. The angle is reduced exactly, and all is done in f64, so that the
 * error does not grow with n. */
static node *roots_of_unity(node *k, int64_t n, kiln_dtype dtype) {
    node *whole = node_real(KILN_F64, (double)n),
         *quarters = multiply(node_cast(k, KILN_F64), node_literal(KILN_F64, 4));
    node *quadrant = rounded(IR_ROUND_EVEN, divide(quarters, whole));
    node *angle = multiply(divide(subtract(quarters, multiply(quadrant, whole)), whole),
                           node_literal(KILN_F64, M_PI_2));
    node *cosine = elementary(IR_COS, angle), *sine = elementary(IR_SIN, angle);
    node *bits = node_cast(quadrant, KILN_I32);
    node *is_odd = node_cast(node_binary(IR_AND, bits, constant_like(bits, 1)), KILN_BOOL);
    node *is_opposite = node_cast(node_binary(IR_AND, bits, constant_like(bits, 2)), KILN_BOOL);
    node *root = node_select(is_odd, negative(node_pair(sine, cosine)), node_pair(cosine, negative(sine)));
    return node_cast(node_select(is_opposite, negative(root), root), dtype);
}

static node *table_of_roots(const node *like, int64_t length) {
    return evaluate_densely(
        node_on(roots_of_unity(node_iota(length, 0, 1), length, like->dtype), like->owner));
}

static node *in_passes(node *x, node *roots) {
    static const routine stockham = {plan_passes};
    return x ? evaluate_densely(node_routine(&stockham, x->dtype, shape_of(x), 2, (node *[]){x, roots}))
             : NULL;
}

/* x[:, places, :], which is 0 where a place is negative. */
static node *pick_along(node *x, node *places) {
    if (!x) return NULL;
    return node_gather(x, (node *[]){node_iota(extent_of(x, OUTER), OUTER, 3), places,
                                     node_iota(extent_of(x, INNER), INNER, 3)});
}

static node *only_below(node *places, int64_t limit) {
    return node_select(node_binary(IR_LESS, places, node_integer(KILN_I64, limit)), places,
                       constant_like(places, -1));
}

/* The least of 2^k and 3 * 2^k that is not below `least`. */
static int64_t convenient_length(int64_t least) {
    int64_t length = 4;
    while (length < least) length *= 2;
    return length / 4 * 3 >= least ? length / 4 * 3 : length;
}

/* As 2jk = j^2 + k^2 - (k - j)^2, a transform is a convolution between two multiplications by a chirp. */
static node *by_convolution(node *x) {
    int64_t length = extent_of(x, ALONG), padded = convenient_length(2 * length - 1);
    if (length > INT32_MAX)
        return refuse_node(
            KILN_ERROR_UNSUPPORTED,
            cause("the length %" PRId64 " is above 2^31 and has a prime factor above 13", length),
            "Pad it to a length whose factors are small.");
    node *k = node_iota(length, ALONG, 3), *places = node_iota(padded, ALONG, 3);
    node *phase = node_binary(IR_REMAINDER, multiply(k, k), node_integer(KILN_I64, 2 * length));
    node *chirp = evaluate_densely(node_on(roots_of_unity(phase, 2 * length, x->dtype), x->owner));
    node *roots = table_of_roots(x, padded);
    node *distance = node_binary(IR_MINIMUM, places, subtract(node_integer(KILN_I64, padded), places));
    node *filter = in_passes(pick_along(conjugate(chirp), only_below(distance, length)), roots);
    node *signal = in_passes(pick_along(multiply(x, chirp), only_below(places, length)), roots);
    node *convolved = conjugate(in_passes(conjugate(multiply(signal, filter)), roots));
    return scale_parts(IR_DIVIDE, multiply(node_slice(convolved, ALONG, 0, length, 1), chirp),
                       node_integer(real_dtype(x->dtype), padded));
}

static node *forward(node *x) {
    int radices[MOST_PASSES];
    if (!x) return NULL;
    int64_t length = extent_of(x, ALONG);
    return choose_radices(length, radices) ? in_passes(x, table_of_roots(x, length)) : by_convolution(x);
}

/* The conjugate of the whole spectrum, given its first half. */
static node *conjugate_of_whole(node *half, int64_t length) {
    node *bin = node_iota(length, ALONG, 3), *mirror = subtract(node_integer(KILN_I64, length), bin);
    node *picked = pick_along(half, node_binary(IR_MINIMUM, bin, mirror)), *imaginary = node_part(picked, 1);
    node *is_unpaired = node_binary(IR_OR, equal(bin, mirror), equal(bin, constant_like(bin, 0)));
    imaginary = node_select(node_binary(IR_LESS, bin, mirror), negative(imaginary), imaginary);
    return node_pair(node_part(picked, 0), node_select(is_unpaired, constant_like(imaginary, 0), imaginary));
}

node *transform_by_own_kernels(node *x, const transform *wanted) {
    int axis = __builtin_ctz(wanted->axes);
    kiln_shape shape = transformed_shape(x, wanted), three = KILN_SHAPE(1, extent_of(x, axis), 1);
    for (int k = 0; k < rank_of(x); k++)
        if (k != axis) three.extents[k < axis ? OUTER : INNER] *= extent_of(x, k);
    x = node_cast(node_reshape(x, &three), promote(x->dtype, KILN_C64));
    switch (wanted->kind) {
    case FFT_FORWARD: x = forward(x); break;
    case FFT_BACKWARD: x = conjugate(forward(conjugate(x))); break;
    case FFT_FROM_REAL: x = node_slice(forward(x), ALONG, 0, shape.extents[axis], 1); break;
    default: x = real_part(forward(conjugate_of_whole(x, wanted->real_length)));
    }
    return node_reshape(x, &shape);
}
