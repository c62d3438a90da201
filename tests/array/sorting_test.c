/* What only C sees of the sorting family. Values are compared with NumPy in python/cases/sorting.py. */
#include "base/common.h"
#include "support/test.h"

static kiln_array *sample(void) {
    return kiln_from_host((int32_t[]){7, 3, 7, 1, 3, 7}, KILN_SHAPE(6), KILN_I32);
}

TEST_ON_EVERY_DEVICE(a_result_that_is_not_wanted_may_be_null) {
    KILN_SCOPE;
    kiln_array *counts, *indices;
    int64_t found[3];
    EXPECT_OK(kiln_unique_all(sample(), NULL, NULL, NULL, &counts));
    EXPECT_OK(kiln_to_host(counts, KILN_I64, found, sizeof found));
    EXPECT(!memcmp(found, (int64_t[]){1, 2, 3}, sizeof found));
    EXPECT_OK(kiln_topk(sample(), 3, 0, NULL, &indices));
    EXPECT_OK(kiln_to_host(indices, KILN_I64, found, sizeof found));
    EXPECT(!memcmp(found, (int64_t[]){0, 2, 5}, sizeof found));
}

TEST(after_a_failure_every_result_carries_the_error) {
    KILN_SCOPE;
    kiln_array *values, *other, *freed = sample();
    EXPECT_ERROR(kiln_topk(sample(), 7, 0, &values, &other), KILN_ERROR_VALUE,
                 "k is 7, but axis 0 of shape (6,)");
    EXPECT(kiln_check(values) == KILN_ERROR_VALUE && kiln_check(other) == KILN_ERROR_VALUE);
    kiln_free(freed);
    EXPECT_ERROR(kiln_unique_inverse(freed, &values, &other), KILN_ERROR_FREED, "kiln_unique_inverse");
    EXPECT(kiln_check(values) == KILN_ERROR_FREED && kiln_check(other) == KILN_ERROR_FREED);
}

TEST(an_error_passes_through_each_function) {
    KILN_SCOPE;
    kiln_array *bad = kiln_sort(sample(), 1);
    kiln_searchsorted_options by_bad = {sizeof by_bad, .sorter = bad};
    kiln_array *results[] = {kiln_argsort(bad, 0),
                             kiln_searchsorted(bad, 1),
                             kiln_searchsorted(sample(), bad),
                             kiln_searchsorted_ex(sample(), 1, &by_bad),
                             kiln_isin(bad, 1),
                             kiln_isin(1, bad),
                             kiln_unique_values(bad),
                             kiln_median(bad, KILN_ALL_AXES),
                             kiln_quantile(bad, 0.5, KILN_ALL_AXES),
                             kiln_nanquantile(sample(), bad, KILN_ALL_AXES)};
    for (size_t i = 0; i < COUNT_OF(results); i++)
        EXPECT_ERROR(kiln_check(results[i]), KILN_ERROR_AXIS, "kiln_sort");
}

TEST(an_unknown_side_is_refused) {
    KILN_SCOPE;
    kiln_array *x = sample();
    EXPECT_ERROR(kiln_check(kiln_expr("searchsorted(x, 1, side='up')", x)), KILN_ERROR_VALUE,
                 "no side named \"up\"");
}

TEST_ON_EVERY_DEVICE(a_pending_sort_does_not_see_a_later_write) {
    KILN_SCOPE;
    kiln_array *x = sample(), *sorted = kiln_sort(x, 0);
    int32_t found[6];
    EXPECT_OK(kiln_exec("x[0] = 0", x));
    EXPECT_OK(kiln_to_host(sorted, KILN_I32, found, sizeof found));
    EXPECT(!memcmp(found, (int32_t[]){1, 3, 3, 7, 7, 7}, sizeof found));
}

TEST_ON_EVERY_DEVICE(the_top_few_of_a_long_row_take_far_less_memory_than_the_row) {
    KILN_SCOPE;
    enum { LENGTH = 1 << 18 };
    kiln_array *x = kiln_arange(0, LENGTH, 1, KILN_F32), *top;
    EXPECT_OK(kiln_eval(x));
    kiln_reset_peak_bytes();
    uint64_t before = kiln_get_stats().peak_bytes;
    EXPECT_OK(kiln_topk(x, 4, 0, &top, NULL));
    EXPECT(kiln_item(kiln_min(top, KILN_ALL_AXES)) == LENGTH - 4);
    EXPECT(kiln_get_stats().peak_bytes - before < LENGTH * sizeof(float) / 8);
}
