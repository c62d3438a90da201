/* Compaction against a plain loop. */
#include "array/handle.h"
#include "routines/compact.h"
#include "schedule/routine.h"
#include "support/host_loops.h"
#include "support/ptxas.h"

enum { MOST_ELEMENTS = 70000, LARGEST_ELEMENT = 16 };

static kiln_array *selected(kiln_array *values, kiln_array *mask) {
    PUBLIC_CALL;
    return publish(compact(read_array(values), read_array(mask)));
}

static uint32_t random_bits(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 32);
}

/* Bytes below 64 make no NaN, whose bits a device need not keep. */
static void expect_selection(kiln_dtype dtype, int64_t size, uint32_t per_thousand) {
    KILN_SCOPE;
    static char values[MOST_ELEMENTS * LARGEST_ELEMENT], expected[sizeof values], got[sizeof values];
    static bool mask[MOST_ELEMENTS];
    size_t each = kiln_dtype_size(dtype), bytes = 0;
    for (size_t i = 0; i < (size_t)size * each; i++)
        values[i] = (char)(random_bits() % (dtype == KILN_BOOL ? 2 : 64));
    for (size_t i = 0; i < (size_t)size; i++) {
        mask[i] = random_bits() % 1000 < per_thousand;
        if (mask[i]) memcpy(expected + bytes, values + i * each, each);
        bytes += mask[i] * each;
    }
    kiln_array *result = selected(kiln_from_host(values, KILN_SHAPE(size), dtype),
                                  kiln_from_host(mask, KILN_SHAPE(size), KILN_BOOL));
    EXPECT_OK(kiln_to_host(result, dtype, got, bytes));
    EXPECT_THAT(!memcmp(got, expected, bytes), "%ld elements of %s differ", size, kiln_dtype_name(dtype));
}

TEST_ON_EVERY_DEVICE(every_type_keeps_its_order_across_tiles) {
    for (kiln_dtype dtype = KILN_BOOL; dtype <= KILN_C128; dtype++) expect_selection(dtype, 17001, 500);
}

TEST_ON_EVERY_DEVICE(tiles_may_be_empty_full_or_cut_short) {
    const int64_t sizes[] = {0, 1, 5, 4095, 4096, 4097, MOST_ELEMENTS};
    const uint32_t densities[] = {0, 1, 700, 1000};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        for (size_t k = 0; k < COUNT_OF(densities); k++) expect_selection(KILN_F32, sizes[i], densities[k]);
}

TEST_WITH_EACH_HOST_LOOP(the_host_packs_elements_of_every_size) {
    const kiln_dtype dtypes[] = {KILN_U8, KILN_F16, KILN_F32, KILN_F64, KILN_C128};
    for (size_t i = 0; i < COUNT_OF(dtypes); i++) expect_selection(dtypes[i], MOST_ELEMENTS - 1, 300);
}

/* The mask is true of the zeros that a load past the end gives. */
TEST_ON_EVERY_DEVICE(nothing_past_the_end_is_selected) {
    KILN_SCOPE;
    kiln_array *x = kiln_from_host((float[]){3, 0, 5}, KILN_SHAPE(3), KILN_F32);
    EXPECT(kiln_item(kiln_flatnonzero(kiln_less(x, 1))) == 1);
}

TEST_ON_EVERY_DEVICE(neither_the_mask_nor_the_values_are_stored) {
    KILN_SCOPE;
    kiln_array *x = kiln_expr("astype(arange(2**18) % 8, float32)");
    EXPECT_OK(kiln_eval(x));
    kiln_reset_peak_bytes();
    uint64_t before = kiln_get_stats().bytes_in_use;
    kiln_array *kept = selected(kiln_mul(x, 2), kiln_greater(x, 3));
    EXPECT_OK(kiln_eval(kept));
    EXPECT(kiln_get_stats().peak_bytes - before <= (1 << 19) + (1 << 20) / 100);
    EXPECT(kiln_item(kiln_sum(kept, KILN_ALL_AXES)) == 44 << 15);
}

TEST_ON_EVERY_DEVICE(a_write_after_the_count_is_not_seen) {
    KILN_SCOPE;
    kiln_array *x = kiln_from_host((int32_t[]){1, 0, 2, 0}, KILN_SHAPE(4), KILN_I32), *kept = selected(x, x);
    EXPECT_OK(kiln_exec("x[1:] = 7", x));
    int32_t got[2];
    EXPECT_OK(kiln_to_host(kept, KILN_I32, got, sizeof got));
    EXPECT(got[0] == 1 && got[1] == 2);
}

TEST_ON_EVERY_DEVICE(nonzero_needs_room_for_each_axis) {
    KILN_SCOPE;
    kiln_array *coordinates[1];
    EXPECT_ERROR(kiln_nonzero(kiln_ones(KILN_SHAPE(2, 3), KILN_BOOL), 1, coordinates), KILN_ERROR_SHAPE,
                 "has 2 coordinates, but there is room for 1");
    EXPECT_ERROR(kiln_check(coordinates[0]), KILN_ERROR_SHAPE, "room for 1");
}

/* Compaction runs its first pass at once, so only a routine of the test's own can leave that to be explained.
 */
static void plan_counting(routine_planner *planning) {
    const routine_argument arguments[] = {{ARGUMENT_NUMBER, 3}, {ARGUMENT_WRITES, routine_result(planning)}};
    add_routine_launch(planning, &(routine_kernel){"compact", "count_selected", .argument_count = 2,
                                                   .arguments = arguments, .input_count = 1,
                                                   .inputs = &(routine_input){"load_mask", 0, 4}, .groups = 1,
                                                   .group_size = 256});
}

static kiln_array *pending_count(kiln_array *mask) {
    PUBLIC_CALL;
    static const routine counting = {plan_counting};
    return publish(node_routine(&counting, KILN_I32, &KILN_SHAPE(1), 1, (node *[]){read_array(mask)}));
}

TEST_ON_EVERY_TIER(the_kernels_assemble) {
    KILN_SCOPE;
    EXPECT_OK(kiln_set_device("cpu"));
    kiln_array *x = kiln_from_host((float[]){3, 0, 5}, KILN_SHAPE(3), KILN_F32);
    expect_to_assemble(selected(kiln_astype(x, KILN_F16), x));
    expect_to_assemble(kiln_flatnonzero(x));
    expect_to_assemble(pending_count(kiln_greater(x, 1)));
}

/* All but one in 2^20 are kept, so the result is past 2^32 too. */
TEST_ON_EVERY_DEVICE(more_than_2_to_the_32_elements_are_compacted) {
    if (!test_device_is_gpu()) SKIP("it takes 4 GiB, and minutes without a GPU");
    KILN_SCOPE;
    int64_t period = 1 << 20, kept_count = 4099 * (period - 1);
    kiln_array *i = kiln_expr("arange(4099 * period)", period),
               *j = kiln_expr("arange(kept_count)", kept_count);
    kiln_array *kept =
        selected(kiln_expr("astype(i % 251, uint8)", i), kiln_expr("i % period > 0", i, period));
    EXPECT(kiln_size(kept) == kept_count);
    EXPECT(kiln_item(kiln_expr("all(kept == (j + j // (period - 1) + 1) % 251)", kept, j, period)) == 1);
    EXPECT(kiln_item(kiln_expr("all(flatnonzero(i % period == 0) == arange(4099) * period)", i, period)) ==
           1);
}
