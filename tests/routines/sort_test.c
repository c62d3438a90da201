/* The sorts against the C library's qsort, on random bits: floats get NaNs of both signs and many payloads.
 */
#include "base/floats.h"
#include "graph/dtype.h"
#include "support/host_loops.h"
#include "support/ptxas.h"

#include <math.h>
#include <stdlib.h>

/* LONG is past what any group sorts alone, and takes more than one tile of the radix sort. */
enum { MOST_ELEMENTS = 1 << 21, LONG = 8300 };

static struct {
    kiln_dtype dtype;
    bool descending;
    _Alignas(16) char elements[MOST_ELEMENTS * 16], sorted[MOST_ELEMENTS * 16];
    int64_t order[MOST_ELEMENTS], expected[MOST_ELEMENTS];
    long double parts[MOST_ELEMENTS][2];
} trial;

static uint64_t random_bits(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state ^ state >> 32;
}

/* Half are special values, so that there are many ties. `mask` limits the others. */
static uint64_t random_part(kiln_dtype dtype, uint64_t mask) {
    static const double specials[] = {0.0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, -NAN};
    uint64_t bits = random_bits();
    if (dtype == KILN_BOOL) return bits >> 40 & 1;
    if (mask != UINT64_MAX || bits >> 63) return random_bits() & mask;
    return convert_scalar((scalar){{f64_bits(specials[bits >> 40 & 7])}}, KILN_F64, dtype).parts[0];
}

static long double value_of(uint64_t bits, kiln_dtype dtype) {
    scalar given = {{bits}};
    if (is_kind(dtype, KIND_REAL)) return f64_from_bits(convert_scalar(given, dtype, KILN_F64).parts[0]);
    if (is_kind(dtype, KIND_SIGNED)) return (int64_t)convert_scalar(given, dtype, KILN_I64).parts[0];
    return bits;
}

static void fill(kiln_dtype dtype, int64_t count, uint64_t mask) {
    trial.dtype = dtype;
    for (int64_t i = 0; i < count; i++) {
        char *element = trial.elements + (size_t)i * kiln_dtype_size(dtype);
        write_scalar(element,
                     (scalar){{random_part(real_dtype(dtype), mask), random_part(real_dtype(dtype), mask)}},
                     dtype);
        for (int k = 0; k < 2; k++)
            trial.parts[i][k] =
                k < part_count(dtype) ? value_of(read_scalar(element, dtype).parts[k], real_dtype(dtype)) : 0;
    }
}

/* NumPy's order, with ties broken by position. */
static int compare_positions(const void *one, const void *other) {
    int64_t i = *(const int64_t *)one, j = *(const int64_t *)other;
    const long double *a = trial.parts[i], *b = trial.parts[j];
    int order = 0;
    for (int k = 0; k < 2 && !order; k++) order = !!isnan(a[k]) - !!isnan(b[k]);
    for (int k = 0; k < 2 && !order; k++) order = (a[k] > b[k]) - (a[k] < b[k]);
    return order ? (trial.descending ? -order : order) : (i > j) - (i < j);
}

/* Sorts the middle axis of the filled elements, both ways: as elements, and as positions. */
static void check_sorts(int64_t outer, int64_t length, int64_t inner, bool descending) {
    KILN_SCOPE;
    size_t bytes = kiln_dtype_size(trial.dtype), count = (size_t)(outer * length * inner);
    kiln_array *x = kiln_from_host(trial.elements, KILN_SHAPE(outer, length, inner), trial.dtype);
    kiln_sort_options options = {sizeof options, trial.descending = descending};
    EXPECT_OK(kiln_to_host(kiln_sort_ex(x, 1, &options), trial.dtype, trial.sorted, count * bytes));
    EXPECT_OK(kiln_to_host(kiln_argsort_ex(x, 1, &options), KILN_I64, trial.order, count * sizeof(int64_t)));
    for (int64_t row = 0; row < outer * inner; row++) {
        int64_t start = row / inner * length * inner + row % inner;
        for (int64_t k = 0; k < length; k++) trial.expected[k] = start + k * inner;
        qsort(trial.expected, (size_t)length, sizeof(int64_t), compare_positions);
        for (int64_t k = 0, at = start; k < length; k++, at += inner)
            EXPECT_THAT(
                start + trial.order[at] * inner == trial.expected[k] &&
                    !memcmp(trial.sorted + (size_t)at * bytes,
                            trial.elements + (size_t)trial.expected[k] * bytes, bytes),
                "%s, shape (%ld, %ld, %ld), row %ld: place %ld has position %ld, not %ld, or other bits",
                kiln_dtype_name(trial.dtype), outer, length, inner, row, k, trial.order[at],
                (trial.expected[k] - start) / inner);
    }
}

static void check_random(kiln_dtype dtype, int64_t outer, int64_t length, int64_t inner, bool descending) {
    fill(dtype, outer * length * inner, UINT64_MAX);
    check_sorts(outer, length, inner, descending);
}

TEST_ON_EVERY_DEVICE(short_rows_of_every_type_sort_stably_in_both_directions) {
    for (kiln_dtype dtype = KILN_BOOL; dtype <= KILN_C128; dtype++)
        for (int descending = 0; descending < 2; descending++) check_random(dtype, 3, 50, 1, descending);
}

TEST_ON_EVERY_DEVICE(short_rows_of_any_length_share_groups) {
    static const int shapes[][2] = {{1, 1},   {300, 2},  {600, 3}, {270, 4},  {5, 7},    {130, 8}, {90, 15},
                                    {40, 57}, {20, 100}, {3, 896}, {2, 1000}, {1, 4097}, {1, 7168}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        check_random(KILN_F32, shapes[i][0], shapes[i][1], 1, i % 2);
    check_random(KILN_F64, 1, 4480, 1, false);
}

TEST_ON_EVERY_DEVICE(a_long_row_of_every_type_sorts_stably) {
    for (kiln_dtype dtype = KILN_BOOL; dtype <= KILN_C64; dtype++) check_random(dtype, 1, LONG, 1, dtype % 2);
}

TEST_ON_EVERY_DEVICE(tiles_look_back_within_their_own_row) {
    check_random(KILN_U8, 2, test_device_is_gpu() ? 1000003 : 6 * 8192, 1, false);
    check_random(KILN_F32, test_device_is_gpu() ? 200 : 2, LONG, 1, true);
    if (test_device_is_gpu()) check_random(KILN_F64, 1, MOST_ELEMENTS, 1, false);
}

TEST_WITH_EACH_HOST_LOOP(the_host_sorts_rows_that_fit_its_cache) {
    static const int lengths[] = {2, 5, 16, 17, 32, 33, 300, 5000};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        check_random(KILN_F32, 5000 / lengths[i], lengths[i], 1, i % 2);
        check_random(i % 2 ? KILN_F64 : KILN_I64, lengths[i] > 300 ? 1 : 9, lengths[i], 1, i / 2 % 2);
    }
    check_random(KILN_BF16, 2, 300, 2, true);
}

TEST_WITH_EACH_HOST_LOOP(the_host_divides_longer_rows_into_buckets) {
    static const kiln_dtype dtypes[] = {KILN_F32, KILN_F64, KILN_F16, KILN_I8, KILN_I32, KILN_U64};
    static size_t next;
    check_random(dtypes[next++ % COUNT_OF(dtypes)], 1, 66001, 1, false);
    check_random(dtypes[next++ % COUNT_OF(dtypes)], 1, 66001, 1, true);
}

/* One far value leaves all the others in one bin, and three quarters of those are zero. */
TEST(the_host_divides_a_crowded_bucket_again) {
    EXPECT_OK(kiln_set_device("cpu"));
    enum { LENGTH = 190000 };
    fill(KILN_U64, LENGTH, 0x8100);
    uint64_t *elements = (uint64_t *)trial.elements;
    for (int i = 0; i < LENGTH; i++)
        trial.parts[i][0] = elements[i] = i == 7 ? UINT64_MAX : i % 4 ? 0 : elements[i] + 1;
    check_sorts(1, LENGTH, 1, false);
}

TEST_ON_EVERY_DEVICE(any_axis_sorts) {
    check_random(KILN_I16, 3, 20, 5, false);
    check_random(KILN_C64, 2, 9, 3, true);
    check_random(KILN_F16, 1, LONG, 2, false);
    check_random(KILN_I8, 1, LONG, 2, true);
}

TEST_ON_EVERY_DEVICE(digits_that_a_whole_row_shares_are_passed_over) {
    static const uint64_t masks[] = {0, 0xff00ff00, 0x00ff00ff};
    for (size_t i = 0; i < COUNT_OF(masks); i++) {
        fill(KILN_U32, LONG, masks[i]);
        check_sorts(1, LONG, 1, false);
    }
}

TEST_ON_EVERY_DEVICE(many_short_rows_and_their_producer_are_one_kernel) {
    KILN_SCOPE;
    fill(KILN_F32, 3000, UINT64_MAX);
    kiln_array *x = kiln_from_host(trial.elements, KILN_SHAPE(30, 100), KILN_F32);
    uint64_t before = kiln_get_stats().launches;
    EXPECT_OK(kiln_eval(kiln_sort(kiln_mul(x, 2), -1)));
    EXPECT(kiln_get_stats().launches == before + 1);
}

TEST_ON_EVERY_DEVICE(passes_share_a_kernel_which_serves_other_lengths) {
    KILN_SCOPE;
    fill(KILN_I64, LONG + 16, UINT64_MAX);
    for (int extra = 0; extra <= 16; extra += 16) {
        kiln_array *x = kiln_from_host(trial.elements, KILN_SHAPE(LONG + extra), KILN_I64);
        uint64_t before = kiln_get_stats().compilations;
        EXPECT_OK(kiln_eval(kiln_sort(x, 0)));
        EXPECT(kiln_get_stats().compilations - before <= (extra ? 0 : 3));
    }
}

TEST_ON_EVERY_TIER(the_kernels_assemble) {
    KILN_SCOPE;
    EXPECT_OK(kiln_set_device("cpu"));
    kiln_array *x = kiln_from_host((float[]){3, 1, 2}, KILN_SHAPE(3), KILN_F32);
    expect_to_assemble(kiln_searchsorted(kiln_sort(x, 0), x));
    expect_to_assemble(kiln_argsort(kiln_zeros(KILN_SHAPE((int64_t)1 << 33), KILN_U8), 0));
}

/* An address for each would take most of a thread's registers. The last of 32 is 31 subgroups of floats on.
 */
TEST(the_loads_of_a_tile_share_an_address) {
    KILN_SCOPE;
    kiln_array *sorted = kiln_sort(kiln_zeros(KILN_SHAPE(LONG), KILN_F32), 0);
    char *ptx;
    EXPECT_OK(kiln_explain(1, &sorted, "ptx", "sm_90", &ptx));
    bool has_offset = strstr(ptx, "+3968]");
    free(ptx);
    EXPECT(has_offset);
}

/* Multiplying by an odd number permutes each 2^8 neighbours, so every value is there 2^24 + 1 times. */
TEST_ON_EVERY_DEVICE(more_than_2_to_the_32_elements_sort) {
    if (!test_device_is_gpu()) SKIP("it takes 9 GiB, and minutes without a GPU");
    KILN_SCOPE;
    int64_t each = (1 << 24) + 1;
    kiln_array *i = kiln_expr("arange(256 * each)", each);
    kiln_array *sorted = kiln_sort(kiln_expr("astype(i * 167 + 5, uint8)", i), 0);
    if (kiln_eval(sorted) == KILN_ERROR_MEMORY) SKIP("it takes 9 GiB of the GPU's memory");
    EXPECT(kiln_item(kiln_expr("all(sorted == i // each)", sorted, i, each)) == 1);
}
