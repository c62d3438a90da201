/* Sizes at which launches, indices and reductions go wrong. Expected values are NumPy's. */
#include "hard/values.h"

#define NEEDS_GIBIBYTES \
    if (!test_device_is_gpu()) SKIP("arrays of several GiB are left to GPUs")

TEST_ON_EVERY_DEVICE(a_loop_reaches_every_element_near_2_to_the_31_and_32) {
    NEEDS_GIBIBYTES;
    const int64_t sizes[] = {(1LL << 31) - 100, (1LL << 31) + 100, (1LL << 32) - 100, (1LL << 32) + 100};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        KILN_SCOPE;
        kiln_array *a = kiln_zeros(KILN_SHAPE(sizes[i]), KILN_I8);
        EXPECT_OK(kiln_eval(a));
        EXPECT_OK(kiln_exec("a += 3; a[-2] = 7", a));
        EXPECT_INTEGERS(kiln_expr("[a[0], a[-1], a.min(), a.sum(), a.argmax(), a[::-1].argmax()]", a), 3, 3,
                        3, 3 * sizes[i] + 4, sizes[i] - 2, 1);
    }
}

TEST_ON_EVERY_DEVICE(strides_and_gathers_reach_past_2_to_the_32) {
    NEEDS_GIBIBYTES;
    KILN_SCOPE;
    kiln_array *a = value_of("(arange(65539)[:, None] * 7 + arange(65537)).astype(uint8)");
    EXPECT_OK(kiln_eval(a));
    EXPECT_INTEGERS(kiln_expr("a[::32769, -1] + 0", a), 0, 7, 14);
    EXPECT_INTEGERS(kiln_expr("a[array([65538, 1]), array([65535, 2])]", a), 13, 9);
}

TEST_ON_EVERY_DEVICE(positions_in_a_huge_lazy_array_do_not_wrap) {
    KILN_SCOPE;
    EXPECT_INTEGERS(value_of("arange(2**33)[2**32 - 1:2**32 + 1].copy()"), 4294967295, 4294967296);
    EXPECT_INTEGERS(value_of("arange(2**33)[::-(2**31 + 1)].copy()"), 8589934591, 6442450942, 4294967293,
                    2147483644);
    EXPECT_INTEGERS(value_of("(arange(2**17)[:, None] * 3 + arange(70001)).reshape(-1)[-2:].copy()"), 463212,
                    463213);
    EXPECT_INTEGERS(value_of("arange(2**34).reshape(2**17, -1).T[5, ::2**16].copy()"), 5, 8589934597);
}

TEST_ON_EVERY_DEVICE(an_element_count_that_overflows_is_an_error_however_it_arises) {
    KILN_SCOPE;
    const char *const sources[] = {"empty((2**62 + 1, 4), uint8)",
                                   "zeros((2**32, 2**32), bool)",
                                   "ones((2**61 + 1,), float64)",
                                   "zeros(4).reshape(2**62 + 1, 4)",
                                   "zeros(4).reshape(2**62 + 1, 4, -1)",
                                   "broadcast_to(zeros(4), (2**62 + 1, 4))",
                                   "zeros((2**32, 1)) + zeros(2**32)",
                                   "zeros((2**32, 1)) @ zeros((1, 2**32))",
                                   "zeros((1, 1))[zeros((2**32, 1), int64), zeros(2**32, int64)]",
                                   "tile(zeros(4), 2**62 + 1)",
                                   "repeat(zeros(4), 2**62 + 1)",
                                   "arange(-2**63, 2**63 - 1)",
                                   "rand(2**62 + 1, 4)"};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        kiln_status status = kiln_check(value_of("%s", sources[i]));
        EXPECT_THAT(status == KILN_ERROR_SHAPE || status == KILN_ERROR_VALUE, "%s", sources[i]);
    }
    EXPECT(kiln_check(kiln_from_host("four", KILN_SHAPE((1LL << 62) + 1, 4), KILN_U8)) == KILN_ERROR_SHAPE);
}

TEST_ON_EVERY_DEVICE(no_axis_is_limited_to_65535_groups) {
    const struct {
        const char *shape, *use;
        int64_t size, value;
    } cases[] = {
        {"2, 600001", "a.sum(axis=0)", 600001, 2},    {"600001, 2", "a.sum(axis=1)", 600001, 2},
        {"600001, 2", "a.sum(axis=0)", 2, 600001},    {"2, 600001", "a.sum(axis=1)", 2, 600001},
        {"2, 70001, 2", "a.sum(axis=1)", 4, 70001},   {"2, 70001, 2", "a.sum(axis=(0, 2))", 70001, 4},
        {"70001, 17", "a.sum(axis=1)", 70001, 17},    {"2, 600001", "a.T + 1", 1200002, 2},
        {"70001, 3, 2", "a.mT + 1", 420006, 2},       {"70001, 2, 2", "a @ a", 280004, 2},
        {"70001, 2", "cumsum(a, 1)[:, 1]", 70001, 2}, {"70001, 2", "sort(a, 1)", 140002, 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        KILN_SCOPE;
        kiln_array *a = value_of("ones((%s), float32)", cases[i].shape);
        EXPECT_OK(kiln_eval(a));
        kiln_array *r = kiln_expr_n(cases[i].use, "a", 1, (kiln_arg[]){KILN_ARG(a)});
        EXPECT_THAT(kiln_eval(r) == KILN_OK && kiln_size(r) == cases[i].size, "%s", cases[i].use);
        EXPECT_INTEGERS(kiln_expr("[r.min(), r.max()]", r), cases[i].value, cases[i].value);
    }
}

TEST_ON_EVERY_DEVICE(a_reduction_that_changes_type_ignores_the_lanes_past_the_end) {
    const int lengths[] = {1, 15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 257, 1023, 1025, 4097};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        KILN_SCOPE;
        int n = lengths[i];
        /* What follows each row in memory would show in any of the results. */
        kiln_array *padded = value_of("where(arange(%d + 64) < %d, ones((3, 1)), 1000.0)", n, n);
        EXPECT_OK(kiln_eval(padded));
        kiln_array *a = kiln_slice(padded, ":, :%d", n);
        EXPECT_REALS(kiln_expr("a[0].sum(dtype=float32)", a), n);
        EXPECT_REALS(kiln_expr("a.sum(axis=1, dtype=float32)", a), n, n, n);
        EXPECT_REALS(kiln_expr("a.T.prod(axis=0, dtype=float16)", a), 1, 1, 1);
        EXPECT_INTEGERS(kiln_expr("a.sum(dtype=int8)", a), (int8_t)(3 * n));
        EXPECT_REALS(kiln_expr("(-a).max(axis=1)", a), -1, -1, -1);
    }
}

static bool has_shape(kiln_array *a, kiln_shape expected) {
    kiln_shape found = kiln_shape_of(a);
    return kiln_eval(a) == KILN_OK && found.rank == expected.rank &&
           !memcmp(found.extents, expected.extents, (size_t)found.rank * sizeof *found.extents);
}

TEST_ON_EVERY_DEVICE(empty_arrays_have_shapes_and_identities) {
    KILN_SCOPE;
    kiln_array *e = value_of("ones((4, 2))[zeros(0, int64)]");
    for (int is_stored = 0; is_stored < 2; is_stored++) {
        EXPECT_REALS(kiln_expr("e.sum(axis=0)", e), 0, 0);
        EXPECT_REALS(kiln_expr("[e.prod(), e.all(), e.any(), e.mean()]", e), 1, 1, 0, NAN);
        EXPECT_REALS(kiln_expr("e.T @ e", e), 0, 0, 0, 0);
        EXPECT_REALS(kiln_expr("concat([e, ones((1, 2)), e])", e), 1, 1);
        EXPECT(has_shape(kiln_expr("e.max(axis=1)", e), KILN_SHAPE(0)));
        EXPECT(has_shape(kiln_expr("e[e > 0]", e), KILN_SHAPE(0)));
        EXPECT(has_shape(kiln_expr("cumsum(sort(sin(e), 0), 0)", e), KILN_SHAPE(0, 2)));
        EXPECT(has_shape(kiln_expr("e[::-1]", e), KILN_SHAPE(0, 2)) && has_shape(e, KILN_SHAPE(0, 2)));
        EXPECT_ERROR(kiln_check(kiln_expr("e.max(axis=0)", e)), KILN_ERROR_VALUE, "no maximum");
    }
    EXPECT_REALS(value_of("a = ones(2); a[1:1] = 5; a[zeros(0, int64)] = 6; a[a > 1] += 7; a"), 1, 1);
    EXPECT_OK(kiln_exec("e += 1", e));
    EXPECT_OK(kiln_to_host(e, KILN_F64, NULL, 0));
    EXPECT_OK(kiln_synchronize());
}

TEST_ON_EVERY_DEVICE(an_array_of_no_dimensions_has_one_element) {
    KILN_SCOPE;
    kiln_array *sources[] = {kiln_from_host(&(double){2.5}, KILN_SCALAR_SHAPE, KILN_F64),
                             value_of("array(2.5)"), value_of("(arange(9) / 2)[5]"),
                             value_of("full(40, 0.0625).sum()")};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        kiln_array *z = sources[i];
        EXPECT_REALS(kiln_expr("[z.sum(), z.max(), z.argmax(), z.var(), z.size, z.T, z[()]]", z), 2.5, 2.5, 0,
                     0, 1, 2.5, 2.5);
        EXPECT(has_shape(kiln_mul(z, 2), KILN_SCALAR_SHAPE) &&
               has_shape(kiln_slice(z, "None"), KILN_SHAPE(1)));
        EXPECT_REALS(kiln_expr("z + arange(2)", z), 2.5, 3.5);
        EXPECT(kiln_check(kiln_slice(z, "0")) == KILN_ERROR_INDEX);
        EXPECT_OK(kiln_exec("z += z", z));
        EXPECT(kiln_item(z) == 5);
    }
}
