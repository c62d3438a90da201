/* Kiln's own matrix products against a plain loop, on small integers, which every order of summing gets
 * exactly. */
#include "graph/layout.h"
#include "libs/binding.h"
#include "support/host_loops.h"
#include "support/ptxas.h"

enum { MOST_ELEMENTS = 1 << 22 };

__attribute__((constructor)) static void go_without_libraries(void) { prefer_own_kernels(true); }

typedef struct {
    int64_t batch, rows, inner, columns;
} extents;

/* `values` is filled in row-major order, whichever way the array is stored. */
static kiln_array *random_matrices(float *values, kiln_shape shape, kiln_dtype dtype, bool is_transposed) {
    static uint64_t state = 1;
    for (int64_t i = 0; i < shape_size(&shape); i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        values[i] = (float)(state >> 62) - 1;
    }
    kiln_array *given = kiln_from_host(values, shape, KILN_F32);
    kiln_array *stored = kiln_astype(is_transposed ? kiln_matrix_transpose(given) : given, dtype);
    return kiln_eval(stored) == KILN_OK && is_transposed ? kiln_matrix_transpose(stored) : stored;
}

static void expect_product(extents of, kiln_dtype dtype, int transposed) {
    KILN_SCOPE;
    static float x[MOST_ELEMENTS], y[MOST_ELEMENTS], got[MOST_ELEMENTS];
    kiln_array *left = random_matrices(x, KILN_SHAPE(of.batch, of.rows, of.inner), dtype, transposed & 1);
    kiln_array *right = random_matrices(y, KILN_SHAPE(of.batch, of.inner, of.columns), dtype, transposed & 2);
    int64_t size = of.batch * of.rows * of.columns;
    EXPECT_OK(kiln_to_host(kiln_real(kiln_matmul(left, right)), KILN_F32, got, (size_t)size * sizeof *got));
    for (int64_t i = 0; i < size; i++) {
        int64_t row = i / of.columns, column = i % of.columns;
        float expected = 0;
        for (int64_t k = 0; k < of.inner; k++)
            expected += x[row * of.inner + k] * y[(row / of.rows * of.inner + k) * of.columns + column];
        EXPECT_THAT(got[i] == expected, "element %ld of %ld x (%ld, %ld) @ (%ld, %ld) in %s is %g, not %g", i,
                    of.batch, of.rows, of.inner, of.inner, of.columns, kiln_dtype_name(dtype), got[i],
                    expected);
    }
}

/* A device with many processors needs a large product before it takes the largest tiles. */
static extents with_largest_tiles(void) {
    return test_device_is_gpu() ? (extents){1, 1700, 53, 1540} : (extents){1, 130, 19, 132};
}

TEST_ON_EVERY_DEVICE(operands_may_be_stored_either_way) {
    for (int transposed = 0; transposed < 4; transposed++)
        expect_product(with_largest_tiles(), KILN_F32, transposed);
}

TEST_ON_EVERY_DEVICE(each_size_of_element_fills_the_largest_tiles) {
    const kiln_dtype dtypes[] = {KILN_I8, KILN_F16, KILN_F64, KILN_C64, KILN_C128};
    for (size_t i = 0; i < COUNT_OF(dtypes); i++) expect_product(with_largest_tiles(), dtypes[i], (int)i % 4);
}

/* Each product has more than one block each way, and more than one slab of the inner axis. */
TEST_WITH_EACH_HOST_LOOP(the_host_multiplies_across_its_blocks) {
    const kiln_dtype dtypes[] = {KILN_F32, KILN_F64, KILN_I32, KILN_I64, KILN_C64, KILN_C128};
    for (size_t i = 0; i < COUNT_OF(dtypes); i++)
        expect_product((extents){1, 100, 259, 1024 / (int64_t)kiln_dtype_size(dtypes[i]) + 3}, dtypes[i],
                       (int)i % 4);
}

TEST_ON_EVERY_DEVICE(thin_small_and_batched_products_are_right) {
    const extents cases[] = {{1, 600, 33, 3}, {1, 5, 17, 700}, {7, 33, 16, 31}, {2, 64, 48, 64},
                             {3, 1, 90, 50},  {3, 50, 90, 1},  {99, 3, 3, 3},   {1, 60, 2, 60}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) expect_product(cases[i], KILN_F32, (int)i % 4);
}

TEST_ON_EVERY_DEVICE(a_long_inner_dimension_is_shared_among_groups) {
    expect_product((extents){1, 12, 3001, 10}, KILN_F32, 0);
    expect_product((extents){2, 9, 1000, 20}, KILN_F16, 1);
}

/* Past the end of a row, a fused 1 / x is infinite, and infinity times a zero would be NaN. */
TEST_ON_EVERY_DEVICE(operands_are_computed_inside_the_product_and_not_past_their_ends) {
    KILN_SCOPE;
    kiln_array *x = kiln_full(KILN_SHAPE(21, 21), 0.5, KILN_F32);
    EXPECT_OK(kiln_eval(x));
    uint64_t before = kiln_get_stats().launches;
    kiln_array *product = kiln_expr("(1 / x) @ (3 / x.T)", x);
    EXPECT_OK(kiln_eval(product));
    EXPECT(kiln_get_stats().launches - before == 1);
    EXPECT(kiln_item(kiln_expr("all(product == 252)", product)) == 1);
}

TEST_ON_EVERY_DEVICE(a_costly_operand_of_many_tiles_is_computed_once) {
    KILN_SCOPE;
    kiln_array *x = kiln_zeros(KILN_SHAPE(8, 8), KILN_F32), *y = kiln_ones(KILN_SHAPE(8, 1500), KILN_F32);
    EXPECT_OK(kiln_eval(x, y));
    uint64_t before = kiln_get_stats().launches;
    kiln_array *product = kiln_expr("cos(x) @ y", x, y);
    EXPECT_OK(kiln_eval(product));
    EXPECT(kiln_get_stats().launches - before == 2);
    EXPECT(kiln_item(kiln_expr("all(product == 8)", product)) == 1);
}

TEST_ON_EVERY_DEVICE(a_mismatch_names_both_extents) {
    KILN_SCOPE;
    EXPECT_ERROR(kiln_check(kiln_expr("ones((2, 3)) @ ones((4, 5))")), KILN_ERROR_SHAPE,
                 "the first has 3 columns and the second 4 rows");
    EXPECT_ERROR(kiln_check(kiln_expr("tensordot(ones((2, 3)), ones((4, 5)), axes=1)")), KILN_ERROR_SHAPE,
                 "extents are 3 and 4");
    EXPECT_ERROR(kiln_check(kiln_expr("tensordot(ones(2), ones(2), axes=-1)")), KILN_ERROR_VALUE,
                 "a count from 0");
}

TEST_ON_EVERY_TIER(the_kernels_assemble) {
    KILN_SCOPE;
    EXPECT_OK(kiln_set_device("cpu"));
    kiln_array *x = kiln_ones(KILN_SHAPE(21, 21), KILN_BF16);
    EXPECT_OK(kiln_eval(x));
    expect_to_assemble(kiln_matmul(x, x));
    expect_to_assemble(kiln_matmul(x, kiln_astype(x, KILN_C128)));
}

TEST_ON_EVERY_DEVICE(a_product_may_have_more_than_2_to_the_32_elements) {
    if (!test_device_is_gpu()) SKIP("it takes 4 GiB, and minutes without a GPU");
    KILN_SCOPE;
    kiln_array *i = kiln_expr("astype(arange(66000) % 251, uint8)");
    kiln_array *product = kiln_expr("broadcast_to(i[:, None], (66000, 7)) @ broadcast_to(i, (7, 66000))", i);
    EXPECT(kiln_item(kiln_expr("all(product == i[:, None] * i * 7)", product, i)) == 1);
}
