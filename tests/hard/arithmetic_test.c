/* Values that arithmetic, reductions and generated code get wrong. Expected values are NumPy's. */
#include "hard/values.h"

#include <float.h>
#include <stdlib.h>

/* Lengths that are reduced in order, by a subgroup, by a workgroup and by several. */
static const int lengths[] = {3, 40, 700, 20011};

TEST_ON_EVERY_DEVICE(an_extreme_keeps_a_nan_wherever_it_is) {
    FOR_TYPES(type, KILN_F16, KILN_F64) {
        KILN_SCOPE;
        kiln_array *a = value_of("array([4, nan, 9], %s)", type);
        EXPECT_REALS(kiln_expr("[a.max(), a.min(), (a * nan).max(), (a * nan).argmin()]", a), NAN, NAN, NAN,
                     0);
        EXPECT_REALS(kiln_cumulative_max(a, 0), 4, NAN, NAN);
        EXPECT_REALS(kiln_expr("[maximum(a, 5), minimum(5, a), clip(a, 5, 6)]", a), 5, NAN, 9, 4, NAN, 5, 5,
                     NAN, 6);
        for (size_t i = 0; i < COUNT_OF(lengths); i++) {
            int last = lengths[i] - 1;
            a = value_of("where(arange(%d + 1) == array([[0], [%d], [%d]]), nan, 1).astype(%s)", last,
                         last / 2, last, type);
            EXPECT_REALS(kiln_expr("[a.max(axis=1), a.T.min(axis=0)]", a), NAN, NAN, NAN, NAN, NAN, NAN);
            EXPECT_INTEGERS(kiln_expr("a.argmax(axis=1)", a), 0, last / 2, last);
            EXPECT_REALS(kiln_slice(kiln_cumulative_max(a, 1), ":, -2:"), NAN, NAN, NAN, NAN, 1, NAN);
        }
    }
}

TEST_ON_EVERY_DEVICE(the_position_of_an_extreme_goes_by_value_and_is_the_first) {
    FOR_TYPES(type, KILN_I8, KILN_F64) {
        KILN_SCOPE;
        /* In an unsigned type these wrap, and keep their order. */
        EXPECT_INTEGERS(value_of("a = array([-9, -2, -5]).astype(%s); [a.argmax(), a.argmin()]", type), 1, 0);
        EXPECT_INTEGERS(value_of("where(arange(5000) %% 1500 == 1499, -2, -9).astype(%s).argmax()", type),
                        1499);
    }
    KILN_SCOPE;
    EXPECT_INTEGERS(value_of("[full(700, -inf).argmax(), full(700, -2**63).argmax(), argmax([-0.0, 0.0])]"),
                    0, 0, 0);
    EXPECT_INTEGERS(value_of("array([2**63 - 1, 2**63, 1], uint64).argmax()"), 1);
}

TEST_ON_EVERY_DEVICE(no_simplification_changes_a_zero_an_infinity_or_a_nan) {
    FOR_TYPES(type, KILN_F16, KILN_F64) {
        KILN_SCOPE;
        kiln_array *z = value_of("array([-0.0, 0.0, inf], %s)", type);
        EXPECT_REALS(kiln_expr("1 / (z + 0)", z), INFINITY, INFINITY, 0);
        EXPECT_REALS(kiln_expr("1 / z", z), -INFINITY, INFINITY, 0);
        EXPECT_REALS(kiln_expr("z + zeros(3, z.dtype)", z), 0, 0, INFINITY);
        EXPECT_REALS(kiln_expr("z + imag(z)", z), 0, 0, INFINITY);
        EXPECT_REALS(kiln_expr("imag(z) - z", z), 0, 0, -INFINITY);
        EXPECT_REALS(kiln_expr("z * imag(z)", z), -0.0, 0, NAN);
        EXPECT_REALS(kiln_expr("[z - 0, z - z, z / z, -(z - z)]", z), -0.0, 0, INFINITY, 0, 0, NAN, NAN, NAN,
                     NAN, -0.0, -0.0, NAN);
    }
}

__extension__ typedef __int128 exact;

/* Every pair of some awkward values of an integer type. */
enum { AWKWARD = 12, PAIRS = AWKWARD * AWKWARD };

static exact awkward_value(kiln_dtype dtype, int which) {
    int bits = 8 * (int)kiln_dtype_size(dtype);
    exact span = (exact)1 << bits, least = dtype <= KILN_I64 ? -span / 2 : 0;
    const exact values[AWKWARD] = {0, 1, -1, 9, -9, 4, -30, 125, bits - 1, bits, span / 2, span / 2 - 1};
    return (values[which] - least + span) % span + least;
}

static int64_t wrapped(kiln_dtype dtype, exact value) {
    int spare = 64 - 8 * (int)kiln_dtype_size(dtype);
    uint64_t top = (uint64_t)value << spare;
    return dtype <= KILN_I64 ? (int64_t)top >> spare : (int64_t)(top >> spare);
}

static exact floored_quotient(exact a, exact b) { return b ? a / b - (a % b != 0 && (a < 0) != (b < 0)) : 0; }
static exact floored_remainder(exact a, exact b) { return b ? a - b * floored_quotient(a, b) : 0; }
static exact shifted_left(exact a, exact b) { return b < 0 || b > 63 ? 0 : (exact)((uint64_t)a << b); }
static exact shifted_right(exact a, exact b) { return a >> (b < 0 || b > 64 ? 64 : b); }

static bool agrees_on_awkward_pairs(kiln_dtype dtype, kiln_array *(*function)(kiln_arg, kiln_arg),
                                    exact (*reference)(exact, exact)) {
    KILN_SCOPE;
    int64_t values[AWKWARD], expected[PAIRS];
    for (int i = 0; i < AWKWARD; i++) values[i] = (int64_t)awkward_value(dtype, i);
    for (int i = 0; i < PAIRS; i++)
        expected[i] =
            wrapped(dtype, reference(awkward_value(dtype, i / AWKWARD), awkward_value(dtype, i % AWKWARD)));
    kiln_array *row = kiln_astype(kiln_from_host(values, KILN_SHAPE(AWKWARD), KILN_I64), dtype);
    return has_integers(function(KILN_ARG(kiln_slice(row, ":, None")), KILN_ARG(row)), PAIRS, expected);
}

TEST_ON_EVERY_DEVICE(integer_division_rounds_down_and_gives_zero_for_a_zero_divisor) {
    KILN_SCOPE;
    EXPECT_INTEGERS(value_of("a = int8([-9, 9, 125]); b = int8([4, -4, -30]); [a // b, a %% b]"), -3, -3, -5,
                    3, -3, -25);
    EXPECT_INTEGERS(value_of("a = int32([7, -7]); [a %% int32([0, 0]), a // int32([0, 0]), a %% 0, a // 0]"),
                    0, 0, 0, 0, 0, 0, 0, 0);
    EXPECT_INTEGERS(value_of("a = arange(-3, 1); [a // 2, a %% 2, a // -2]"), -2, -1, -1, 0, 1, 0, 1, 0, 1, 1,
                    0, 0);
    EXPECT_REALS(value_of("a = array([-9.0, 1]); b = array([4, 0.1]); a // b"), -3, 9);
    FOR_TYPES(type, KILN_I8, KILN_U64) {
        EXPECT_THAT(agrees_on_awkward_pairs(dtype, kiln_floor_divide, floored_quotient), "%s", type);
        EXPECT_THAT(agrees_on_awkward_pairs(dtype, kiln_remainder, floored_remainder), "%s", type);
    }
}

TEST_ON_EVERY_DEVICE(a_shift_by_the_width_or_more_shifts_everything_out) {
    KILN_SCOPE;
    EXPECT_INTEGERS(
        value_of("a = int64([5, -5]); n = int64([64, 64]); [a << n, a >> n, a << 2**32, a >> 2**32]"), 0, 0,
        0, -1, 0, 0, 0, -1);
    EXPECT_INTEGERS(value_of("uint8([9]) << uint8([32])"), 0);
    FOR_TYPES(type, KILN_I8, KILN_U64) {
        EXPECT_THAT(agrees_on_awkward_pairs(dtype, kiln_bitwise_left_shift, shifted_left), "%s", type);
        EXPECT_THAT(agrees_on_awkward_pairs(dtype, kiln_bitwise_right_shift, shifted_right), "%s", type);
    }
}

TEST_ON_EVERY_DEVICE(values_of_64_bits_are_not_computed_in_the_width_of_the_indices) {
    KILN_SCOPE;
    EXPECT_INTEGERS(value_of("arange(4) * 2000000000"), 0, 2000000000, 4000000000, 6000000000);
    EXPECT_INTEGERS(value_of("arange(3) << 40"), 0, 1099511627776, 2199023255552);
    EXPECT_INTEGERS(value_of("arange(2**53, 2**53 + 2)"), 9007199254740992, 9007199254740993);
    EXPECT_INTEGERS(value_of("a = arange(70000); [(a * a).max(), a.sum(), cumsum(a)[-1], a.argmax() ** 2]"),
                    4899860001, 2449965000, 2449965000, 4899860001);
    EXPECT_INTEGERS(value_of("full(3, 2**31 - 1, int32).sum()"), 6442450941);
}

TEST_ON_EVERY_DEVICE(sixteen_bit_floats_accumulate_in_a_wider_type) {
    KILN_SCOPE;
    EXPECT_REALS(
        value_of("h = ones(70000, float16); [h[:5000].sum(dtype=float32).astype(float16), h.mean()]"), 5000,
        1);
    FOR_TYPES(type, KILN_F16, KILN_BF16) {
        kiln_array *h = value_of("ones((5120, 2), %s)", type);
        EXPECT_OK(kiln_eval(h));
        EXPECT_REALS(kiln_expr("[h.sum(axis=0), cumsum(h, 0)[-1], h[:, 0] @ h]", h), 5120, 5120, 5120, 5120,
                     5120, 5120);
        EXPECT_REALS(kiln_expr("[(h * 64).mean(), nanmean(h * 64), (h * array([0, 512], h.dtype)).std()]", h),
                     64, 64, 256);
    }
}

TEST_ON_EVERY_DEVICE(trigonometric_functions_reduce_huge_arguments_exactly) {
    KILN_SCOPE;
    EXPECT(fabs(kiln_item(value_of("sin(float32(2.0**30))")) - -0.6173264) < 2e-7);
    EXPECT(fabs(kiln_item(value_of("sin(float32(2.0**100))")) - -0.8721836) < 2e-7);
    EXPECT(fabs(kiln_item(value_of("sin(float64(1e22))")) - -0.852200849767) < 1e-12);

    /* Huge and small arguments alternate, so that neighbouring lanes take different paths. */
    enum { COUNT = 256 };
    double (*const references[])(double) = {sin, cos, tan};
    FOR_TYPES(type, KILN_F32, KILN_F64) {
        double x[COUNT], found[3][COUNT], epsilon = dtype == KILN_F32 ? FLT_EPSILON : DBL_EPSILON;
        for (int i = 0; i < COUNT; i++)
            x[i] = ldexp(1 + i / 512.0, i % 2 ? 0 : dtype == KILN_F32 ? i / 2 : 4 * i);
        kiln_array *a = kiln_astype(kiln_from_host(x, KILN_SHAPE(COUNT), KILN_F64), dtype);
        EXPECT_OK(kiln_to_host(kiln_expr("[sin(a), cos(a), tan(a)]", a), KILN_F64, found, sizeof found));
        for (int i = 0; i < 3 * COUNT; i++)
            EXPECT_THAT(fabs(found[i / COUNT][i % COUNT] / references[i / COUNT](x[i % COUNT]) - 1) <
                            5 * epsilon,
                        "function %d of %a in %s", i / COUNT, x[i % COUNT], type);
    }
}

TEST_ON_EVERY_DEVICE(a_constant_keeps_every_digit) {
    KILN_SCOPE;
    EXPECT_REALS(value_of("ones(1, float32) * (float32(1) / float32(7))"), 0x1.24924ap-3);
    EXPECT_REALS(value_of("ones(1) * (1 + 2.0**-52) - 1"), 2.220446049250313e-16);
    const double doubles[] = {0.1, 1 / 3.0, 1e23, DBL_MAX, DBL_MIN, DBL_TRUE_MIN, -0x1.fffffffffffffp-1};
    const float floats[] = {0.1f, 1 / 7.0f, 16777215, FLT_MAX, FLT_MIN, FLT_TRUE_MIN, -0x1.fffffep-1f};
    for (size_t i = 0; i < COUNT_OF(doubles); i++) {
        EXPECT_REALS(kiln_mul(kiln_ones(KILN_SHAPE(1), KILN_F64), doubles[i]), doubles[i]);
        EXPECT_REALS(kiln_mul(kiln_ones(KILN_SHAPE(1), KILN_F32), floats[i]), floats[i]);
        EXPECT_REALS(value_of("full(1, %.17g, float64)", doubles[i]), doubles[i]);
    }
    /* Unlike a user's numbers, these are written into the kernel. */
    EXPECT_REALS(value_of("[nan_to_num(float64(inf)), nan_to_num(float32(-inf))]"), DBL_MAX, -FLT_MAX);
    EXPECT_INTEGERS(value_of("[full(40, -2**63).max(), full(40, 2**63 - 1).min()]"), INT64_MIN, INT64_MAX);
}

TEST_ON_EVERY_DEVICE(constants_need_not_be_finite) {
    KILN_SCOPE;
    EXPECT_REALS(value_of("where(array([True, False]), nan, -inf)"), NAN, -INFINITY);
    FOR_TYPES(type, KILN_F16, KILN_F64) {
        kiln_array *a = value_of("array([1, -1], %s)", type);
        EXPECT_REALS(kiln_expr("[a * inf, a + nan, a / -inf, where(a > 0, a, -inf)]", a), INFINITY, -INFINITY,
                     NAN, NAN, -0.0, 0, 1, -INFINITY);
        /* These have such constants in their kernels. */
        EXPECT_REALS(kiln_expr("[(a - inf).max(), nanmin(a * nan), log(a[1]), atanh(a[1])]", a), -INFINITY,
                     NAN, NAN, -INFINITY);
    }
}

#ifdef __x86_64__
TEST_ON_EVERY_DEVICE(plain_numbers_are_converted_and_printed_alike_whatever_the_callers_float_modes) {
    enum { FLUSHES_AND_ROUNDS_UP = 0x1f80 | 0x8040 | 0x4000 };
    KILN_SCOPE;
    kiln_array *one = kiln_ones(KILN_SHAPE(1), KILN_F32);
    uint32_t tiny = 0, inexact = 0;
    char *printed = NULL;
    unsigned before = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(FLUSHES_AND_ROUNDS_UP);
    bool has_failed = kiln_to_host(kiln_mul(one, 1e-40), KILN_F32, &tiny, sizeof tiny) ||
                      kiln_to_host(kiln_mul(one, 0.7), KILN_F32, &inexact, sizeof inexact) ||
                      kiln_to_string(kiln_mul(one, 1e-40), KILN_STYLE_STR, &printed);
    unsigned after = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(before);
    bool is_printed = printed && !strcmp(printed, "[1.e-40]");
    free(printed);
    EXPECT(!has_failed && after == FLUSHES_AND_ROUNDS_UP);
    /* NumPy: np.float32([1e-40, 0.7]), and its view as uint32. */
    EXPECT(tiny == 0x116c2 && inexact == 0x3f333333 && is_printed);
}
#endif
