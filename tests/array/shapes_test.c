/* What only C can get wrong or right about indexing and taking arrays apart. */
#include "kiln.h"
#include "support/test.h"

TEST_ON_EVERY_DEVICE(an_array_alone_is_an_index) {
    KILN_SCOPE;
    kiln_array *x = kiln_arange(0, 6, 1, KILN_I32);
    EXPECT_OK(kiln_set_index(x, kiln_less(x, 2), 9));
    /* NumPy: x = np.arange(6); x[x < 2] = 9; x[x > 4].sum() gives 23. */
    EXPECT(kiln_item(kiln_sum(kiln_index(x, kiln_greater(x, 4)), KILN_ALL_AXES)) == 23);
    EXPECT(kiln_item(kiln_index(x, -2)) == 4);
}

TEST_ON_EVERY_DEVICE(indices_reach_past_four_billion_elements) {
    KILN_SCOPE;
    kiln_array *x = kiln_arange(0, INT64_C(1) << 40, 1, KILN_I64);
    kiln_array *places = kiln_from_host((int64_t[]){-3}, KILN_SHAPE(1), KILN_I64);
    /* Python: range(2**40)[-3] and range(2**40)[-8]. */
    EXPECT(kiln_item(kiln_index(x, places)) == 1099511627773.0);
    EXPECT(kiln_item(kiln_take(kiln_roll(x, 5, 0), places, 0)) == 1099511627768.0);
}

TEST(each_of_several_results_carries_the_error) {
    KILN_SCOPE;
    kiln_array *x = kiln_zeros(KILN_SHAPE(3), KILN_F32), *parts[2];
    EXPECT_ERROR(kiln_unstack(x, 0, 2, parts), KILN_ERROR_SHAPE, "does not have 2 parts");
    EXPECT(kiln_check(parts[1]) == KILN_ERROR_SHAPE);
    EXPECT_ERROR(kiln_split(x, 2, NULL, 0, parts), KILN_ERROR_VALUE, "2 equal parts");
    EXPECT(kiln_check(parts[1]) == KILN_ERROR_VALUE);
    EXPECT_ERROR(kiln_broadcast_arrays(2, (kiln_array *[]){x, kiln_flip(x, KILN_AXES(4))}, parts),
                 KILN_ERROR_AXIS, "kiln_flip");
    EXPECT(kiln_check(parts[0]) == KILN_ERROR_AXIS);
    EXPECT_ERROR(kiln_meshgrid(2, NULL, "ij", parts), KILN_ERROR_VALUE, "`arrays` is NULL");
    EXPECT(kiln_check(parts[0]) == KILN_ERROR_VALUE);
}

TEST(results_with_too_many_dimensions_are_refused) {
    KILN_SCOPE;
    kiln_array *x = kiln_zeros(KILN_SHAPE(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2), KILN_I8);
    EXPECT_ERROR(kiln_check(kiln_expand_dims(x, KILN_AXES(0))), KILN_ERROR_SHAPE, "17 dimensions");
    EXPECT_ERROR(kiln_check(kiln_stack(1, &x, 0)), KILN_ERROR_SHAPE, "17 dimensions");
    EXPECT_ERROR(kiln_check(kiln_index(x, x)), KILN_ERROR_SHAPE, "31 dimensions");
    EXPECT_ERROR(kiln_set_index(x, x, 1), KILN_ERROR_SHAPE, "31 dimensions");
    EXPECT_ERROR(kiln_check(kiln_linspace(x, 1, 2, KILN_F32)), KILN_ERROR_SHAPE, "17 dimensions");
    EXPECT_OK(kiln_set_index(x, kiln_equal(x, 0), 3));
    EXPECT(kiln_item(kiln_sum(kiln_kron(x, x), KILN_ALL_AXES)) == 36);
}

TEST(what_is_not_a_type_or_a_mode_is_refused) {
    KILN_SCOPE;
    kiln_float_info info;
    EXPECT_ERROR(kiln_finfo((kiln_dtype)99, &info), KILN_ERROR_TYPE, "99");
    EXPECT(kiln_result_type(KILN_F32, (kiln_dtype)99) == KILN_DEFAULT_DTYPE);
    EXPECT(!kiln_can_cast(KILN_DEFAULT_DTYPE, KILN_F32) && !kiln_isdtype((kiln_dtype)99, KILN_KIND_NUMERIC));
    kiln_array *x = kiln_zeros(KILN_SHAPE(3), KILN_F32);
    EXPECT_ERROR(kiln_check(kiln_pad(x, KILN_SHAPE(1), KILN_SHAPE(1), (kiln_pad_mode)9)), KILN_ERROR_VALUE,
                 "9 is not");
    EXPECT_ERROR(kiln_check(kiln_pad(x, KILN_SHAPE(1, 1), KILN_SHAPE(1), KILN_PAD_WRAP)), KILN_ERROR_SHAPE,
                 "2 widths");
}
