/* Scans against a plain loop. Integers make every order of combining give the same answer. */
#include "array/handle.h"
#include "front/front.h"
#include "routines/scan.h"
#include "support/ptxas.h"

#include <math.h>

enum { MOST_ELEMENTS = 1 << 21, TILE = 41 * 256 /* Of a long row of 32-bit elements. */ };

static uint32_t elements[MOST_ELEMENTS], scanned[MOST_ELEMENTS];

static kiln_array *random_elements(kiln_shape shape) {
    static uint64_t state = 1;
    for (int64_t i = 0; i < shape_size(&shape); i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        elements[i] = (uint32_t)(state >> 32);
    }
    return kiln_from_host(elements, shape, KILN_U32);
}

static uint32_t add(uint32_t earlier, uint32_t later) { return earlier + later; }

/* `result` is along the middle of three axes. */
static void expect_scan(kiln_array *result, uint32_t (*combine)(uint32_t, uint32_t)) {
    int64_t size = kiln_size(result), length = kiln_extent(result, 1), columns = kiln_extent(result, 2);
    EXPECT_OK(kiln_to_host(result, KILN_U32, scanned, (size_t)size * sizeof *scanned));
    for (int64_t i = 0; i < size; i++) {
        uint32_t expected = i / columns % length ? combine(scanned[i - columns], elements[i]) : elements[i];
        EXPECT_THAT(scanned[i] == expected,
                    "element %ld of %ld, with length %ld and %ld columns, is %u, not %u", i, size, length,
                    columns, scanned[i], expected);
    }
}

static void expect_sums(int64_t outer, int64_t length, int64_t columns, kiln_dtype dtype) {
    KILN_SCOPE;
    kiln_cumulative_options options = {sizeof options, dtype, false};
    expect_scan(kiln_cumulative_sum_ex(random_elements(KILN_SHAPE(outer, length, columns)), 1, &options),
                add);
}

TEST_ON_EVERY_DEVICE(a_long_row_is_summed_across_tiles) {
    const int64_t lengths[] = {17, 1279, 1280, 1281, 4099, 32 * TILE + 1, 34 * TILE + 3};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) expect_sums(1, lengths[i], 1, KILN_U32);
    expect_sums(1, 34 * 19 * 256 + 1, 1, KILN_U64);
}

TEST_ON_EVERY_DEVICE(each_row_starts_again_wherever_it_falls_in_a_tile) {
    const int64_t lengths[] = {2, 3, 16, 17, 40, 41, 42, 100, 1280, TILE - 1, TILE + 1, 20000};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        expect_sums(5000 / lengths[i] + 1, lengths[i], 1, KILN_U32);
        expect_sums(62000 / lengths[i], lengths[i], 1, KILN_U32);
    }
}

TEST_ON_EVERY_DEVICE(earlier_axes_are_summed_whatever_the_number_of_columns) {
    const int64_t shapes[][3] = {{1, 30000, 3}, {3, 2500, 16}, {2, 2700, 17}, {1, 1900, 33},
                                 {90, 16, 34},  {50, 40, 70},  {300, 5, 7},   {9, 16, 300},
                                 {1, 2, 1000},  {1, 70, 600},  {2, 90, 31}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        expect_sums(shapes[i][0], shapes[i][1], shapes[i][2], KILN_U32);
    expect_sums(2, 1300, 40, KILN_U64);
}

/* With 32 columns, 8 tiles of 328 rows make a block, and these have more than 8 blocks. */
TEST_ON_EVERY_DEVICE(totals_of_blocks_of_blocks_reach_later_tiles) {
    expect_sums(1, 75L * 328, 32, KILN_U32);
    expect_sums(2, 37 * 328 + 9, 32, KILN_U32);
}

/* A tile has 32768 elements, in at most 1024 columns. The last shape has more totals than fit one. */
TEST(the_host_sums_across_its_own_tiles) {
    EXPECT_OK(kiln_set_device("cpu"));
    const int64_t shapes[][3] = {{1, 32768, 1}, {2, 32769, 1}, {1, 18L * 32768 + 17, 1}, {3, 8200, 5},
                                 {2, 33, 1025}, {5, 3, 2050},  {1, 1100, 1030}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        expect_sums(shapes[i][0], shapes[i][1], shapes[i][2], KILN_U32);
    KILN_SCOPE;
    EXPECT(kiln_item(kiln_expr(
               "all(cumsum(ones((70, 1030), dtype=uint8), 0, dtype=uint8) == arange(1, 71)[:, None])")) == 1);
}

/* Multiplying every other element together would overflow. */
TEST_ON_EVERY_DEVICE(only_neighbours_are_combined) {
    KILN_SCOPE;
    EXPECT(kiln_item(kiln_expr("cumprod(astype(where(arange(70000) % 2 == 0, 2, 0.5), float32))[-1]")) == 1);
}

/* Composes the maps x -> a * x + b on 16 bits, with an odd `a` in the upper half. */
#define COMPOSITION                                                                   \
    uint32_t compose(uint32_t first, uint32_t then) {                                 \
        uint32_t factor = then >> 16 | 1;                                             \
        return (first >> 16 | 1) * factor << 16 | ((first * factor + then) & 0xffff); \
    }
#define QUOTED_(...) #__VA_ARGS__
#define QUOTED(...) QUOTED_(__VA_ARGS__)
static COMPOSITION

    static kiln_array *
    scan_by(const ir_function *function, kiln_array *x) {
    PUBLIC_CALL;
    return publish(scan_with_function(function, read_array(x), 1));
}

TEST_ON_EVERY_DEVICE(a_function_that_does_not_commute_gets_its_operands_in_order) {
    KILN_SCOPE;
    static arena memory; /* Cached plans know the function by its address. */
    front_module *module;
    const ir_function *function;
    EXPECT_OK(front_parse(&memory, &(front_source){.name = "compose", .text = QUOTED(COMPOSITION)}, &module));
    EXPECT_OK(front_function(module, "compose", &function));
    expect_scan(scan_by(function, random_elements(KILN_SHAPE(1, 35L * TILE, 1))), compose);
    expect_scan(scan_by(function, random_elements(KILN_SHAPE(2, 2900, 33))), compose);
}

TEST_ON_EVERY_DEVICE(complex_totals_cross_tiles_with_both_parts) {
    KILN_SCOPE;
    kiln_array *i = kiln_expr("arange(20000.0) + 1");
    const char *check = "all(cumsum(astype(i * (1 - 2j), $2)) == astype(i * (i + 1) * (0.5 - 1j), $2))";
    kiln_arg type = {KILN_ARG_DTYPE, 0, {.integer = KILN_C128}};
    EXPECT(kiln_item(kiln_expr(check, i, type)) == 1);
    kiln_array *wide = kiln_expr(
        "cumsum(ones((700, 33), dtype=type), 0) + cumsum(ones((2, 17, 400), dtype=type), 1)[1, -1, 0]", type);
    EXPECT(kiln_item(kiln_expr("all(wide == arange(18, 718)[:, None])", wide)) == 1);
    type.as.integer = KILN_C64;
    i = kiln_slice(i, ":4000");
    EXPECT(kiln_item(kiln_expr(check, i, type)) == 1);
}

/* In order, float32 stalls at 2^24 and drops every 1; any regrouping would add two of them first. */
TEST_ON_EVERY_DEVICE(sixteen_elements_are_added_strictly_in_order) {
    KILN_SCOPE;
    kiln_array *row = kiln_expr("astype(where(arange(16) == 0, 2**24, 1), float32)");
    EXPECT(kiln_item(kiln_expr("max(cumsum(broadcast_to(row, (3000, 16)), 1))", row)) == 1 << 24);
    EXPECT(kiln_item(kiln_expr("max(cumsum(broadcast_to(row[:, None], (9, 16, 99)), 1))", row)) == 1 << 24);
}

/* NumPy's own loop ends 0.3% too high. */
TEST_ON_EVERY_DEVICE(a_long_float_sum_stays_accurate) {
    KILN_SCOPE;
    kiln_array *sums = kiln_cumulative_sum(kiln_full(KILN_SHAPE(300000), 0.1, KILN_F32), 0);
    EXPECT(fabs(kiln_item(kiln_slice(sums, "-1")) / (300000 * (double)0.1f) - 1) < 1e-6);
    EXPECT(kiln_item(kiln_expr("cumsum(ones(5000, dtype=float16))[-1]")) == 5000);
}

TEST_ON_EVERY_DEVICE(a_float_sum_repeats_exactly) {
    KILN_SCOPE;
    int size = test_device_is_gpu() ? 1 << 26 : 50000;
    kiln_array *x = kiln_expr("sin(astype(arange(size), float32))", size);
    EXPECT_OK(kiln_eval(x));
    kiln_array *first = kiln_cumulative_sum(x, 0);
    for (int run = 0; run < 3; run++) EXPECT(kiln_item(kiln_expr("all(cumsum(x) == first)", x, first)) == 1);
}

TEST_ON_EVERY_DEVICE(the_input_is_computed_inside_the_scan) {
    KILN_SCOPE;
    kiln_array *x = kiln_expr("astype(arange(100000), float32)");
    EXPECT_OK(kiln_eval(x));
    kiln_reset_peak_bytes();
    kiln_stats before = kiln_get_stats();
    EXPECT_OK(kiln_eval(kiln_expr("cumsum(sqrt(x[::-1]) * 2)", x)));
    EXPECT(kiln_get_stats().launches - before.launches <= 2);
    EXPECT(kiln_get_stats().peak_bytes - before.bytes_in_use < 600000);
}

TEST_ON_EVERY_DEVICE(a_matrix_needs_an_axis) {
    KILN_SCOPE;
    EXPECT_ERROR(kiln_check(kiln_expr("cumulative_sum(ones((2, 2)))")), KILN_ERROR_VALUE, "needs an axis");
}

TEST_ON_EVERY_TIER(the_kernels_assemble) {
    KILN_SCOPE;
    EXPECT_OK(kiln_set_device("cpu"));
    expect_to_assemble(kiln_expr("cumsum(ones(2**33, dtype=float16))"));
    expect_to_assemble(kiln_expr("cumprod(ones((500, 40), dtype=complex64), 0)"));
}

TEST_ON_EVERY_DEVICE(more_than_2_to_the_32_elements_are_scanned) {
    if (!test_device_is_gpu()) SKIP("it takes 4 GiB, and minutes without a GPU");
    const char *const checks[] = {
        "i = arange(n); all(cumsum(i % 3, dtype=uint8) == astype(i // 3 * 3 + (i % 3) ** 2 - i % 3 // 2, uint8))",
        "i = arange(n // 64)[:, None]; j = arange(64); "
        "all(cumsum(broadcast_to(j, (n // 64, 64)), 0, dtype=uint8) == astype((i + 1) * j, uint8))"};
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        KILN_SCOPE;
        int64_t n = ((int64_t)1 << 32) + 100001;
        EXPECT(kiln_item(kiln_expr(checks[i], n)) == 1);
    }
}
