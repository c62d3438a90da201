/* Overlap, the order of writes, and values that outlive what they came from. Expected values are NumPy's. */
#include "graph/layout.h"
#include "hard/values.h"

#include <stdlib.h>

static kiln_array *stored(kiln_array *a) { return kiln_eval(a) == KILN_OK ? a : kiln_error_array(); }

TEST_ON_EVERY_DEVICE(an_update_reads_an_overlapping_view_before_it_writes) {
    KILN_SCOPE;
    kiln_array *a = stored(value_of("arange(512 * 512).reshape(512, 512)"));
    EXPECT_INTEGERS(kiln_expr("a += a.T; [(a == a.T).all(), a.sum()]", a), 1, 68719214592);

    /* What each leaves in element i of arange(n). */
    const char *const updates[][2] = {{"a[1:] += a[:-1]", "where(i > 0, 2 * i - 1, 0)"},
                                      {"a[:-1] = a[1:]", "minimum(i + 1, n - 1)"},
                                      {"a[9000:18000] = a[8999:17999]", "i - (i // 9000 == 1)"},
                                      {"a -= a[::-1]", "2 * i - (n - 1)"},
                                      {"a += a[7]", "i + 7"},
                                      {"a -= a.max()", "i - (n - 1)"},
                                      {"a[...] = a[a[::-1]]", "n - 1 - i"},
                                      {"a[a[::-1]] = a", "n - 1 - i"},
                                      {"a[...] = cumsum(a)", "i * (i + 1) // 2"}};
    for (size_t k = 0; k < COUNT_OF(updates); k++) {
        a = stored(value_of("arange(50001)"));
        EXPECT_OK(kiln_exec_n(updates[k][0], "a", 1, (kiln_arg[]){KILN_ARG(a)}));
        kiln_array *expected = value_of("n = 50001; i = arange(n); %s", updates[k][1]);
        EXPECT_THAT(kiln_item(kiln_array_equal(a, expected)) == 1, "%s", updates[k][0]);
    }
}

/* Views of a square, with steps of either sign, and perhaps transposed. */
enum { SIDE = 8, ROWS = 2, COLUMNS = 3 };

typedef struct {
    int start[2], step[2];
    bool is_transposed;
} window;

static window random_window(unsigned *seed) {
    window made = {.is_transposed = rand_r(seed) % 2};
    for (int axis = 0; axis < 2; axis++) {
        int step = 1 + rand_r(seed) % 3, reach = step * ((axis ? COLUMNS : ROWS) - 1);
        bool is_reversed = rand_r(seed) % 2;
        made.start[axis] = rand_r(seed) % (SIDE - reach) + is_reversed * reach;
        made.step[axis] = is_reversed ? -step : step;
    }
    return made;
}

static layout layout_of(window w) {
    int64_t down = w.is_transposed ? 1 : SIDE, across = w.is_transposed ? SIDE : 1;
    return (layout){KILN_SHAPE(ROWS, COLUMNS),
                    {w.step[0] * down, w.step[1] * across},
                    w.start[0] * down + w.start[1] * across};
}

static int64_t position_in(layout view, int i) {
    return view.offset + i / COLUMNS * view.strides[0] + i % COLUMNS * view.strides[1];
}

static kiln_array *view_of(kiln_array *square, window w) {
    kiln_array *rest = kiln_slice(w.is_transposed ? kiln_matrix_transpose(square) : square, "%d::%d, %d::%d",
                                  w.start[0], w.step[0], w.start[1], w.step[1]);
    return kiln_slice(rest, ":%d, :%d", ROWS, COLUMNS);
}

static bool share_an_element(layout a, layout b) {
    for (int i = 0; i < ROWS * COLUMNS; i++)
        for (int j = 0; j < ROWS * COLUMNS; j++)
            if (position_in(a, i) == position_in(b, j)) return true;
    return false;
}

TEST(overlap_is_found_whatever_the_signs_of_the_strides) {
    /* a[:2, 2::-1] and a[1:, 2:], of a 4 by 4 array. */
    EXPECT(
        layouts_may_overlap(&(layout){KILN_SHAPE(2, 3), {4, -1}, 2}, &(layout){KILN_SHAPE(3, 2), {4, 1}, 6}));
    unsigned seed = 1;
    for (int turn = 0; turn < 100000; turn++) {
        layout a = layout_of(random_window(&seed)), b = layout_of(random_window(&seed));
        EXPECT_THAT(layouts_may_overlap(&a, &b) || !share_an_element(a, b), "turn %d", turn);
    }
}

TEST_ON_EVERY_DEVICE(an_assignment_between_views_with_strides_of_mixed_signs_reads_the_old_values) {
    unsigned seed = 2;
    for (int turn = 0; turn < 60;) {
        KILN_SCOPE;
        window to = random_window(&seed), from = random_window(&seed);
        if (!share_an_element(layout_of(to), layout_of(from))) continue;
        int64_t expected[SIDE * SIDE];
        for (int i = 0; i < SIDE * SIDE; i++) expected[i] = i;
        kiln_array *square = kiln_from_host(expected, KILN_SHAPE(SIDE, SIDE), KILN_I64);
        for (int i = 0; i < ROWS * COLUMNS; i++)
            expected[position_in(layout_of(to), i)] = position_in(layout_of(from), i) + 100;
        EXPECT_OK(kiln_assign(view_of(square, to), kiln_add(view_of(square, from), 100)));
        EXPECT_THAT(has_integers(square, (size_t)SIDE * SIDE, expected), "turn %d", turn);
        turn++;
    }
}

TEST_ON_EVERY_DEVICE(negative_strides_are_read_and_written) {
    KILN_SCOPE;
    EXPECT_REALS(
        value_of("x = arange(1.0, 6.0); y = zeros(5); y[::-1] = 3 * x[::-1]; [y, x[::-1][::-1] + 0]"), 3, 6,
        9, 12, 15, 1, 2, 3, 4, 5);
    /* Long enough for wide accesses, which must not be made backwards. */
    enum { COUNT = 1024 };
    FOR_TYPES(type, KILN_I8, KILN_C128) {
        double expected[COUNT];
        for (int i = 0; i < COUNT; i++) expected[i] = (COUNT - 1 - i) % 61;
        kiln_array *x = stored(value_of("(arange(%d) %% 61).astype(%s)", COUNT, type)),
                   *y = stored(kiln_zeros(KILN_SHAPE(COUNT), dtype));
        EXPECT_THAT(has_reals(kiln_expr("x[::-1] + 0", x), COUNT, expected), "%s", type);
        EXPECT_THAT(has_reals(kiln_expr("y[::-1] = x; y", x, y), COUNT, expected), "%s", type);
    }
    kiln_array *m = stored(value_of("arange(6).reshape(2, 3)"));
    EXPECT_INTEGERS(kiln_expr("m[::-1, ::-2].T.reshape(-1)", m), 5, 2, 3, 0);
    EXPECT_INTEGERS(kiln_expr("cumsum(m[::-1, ::-1], 1)", m), 5, 9, 12, 2, 3, 3);
    EXPECT_INTEGERS(kiln_expr("argsort(m[:, ::-1])", m), 2, 1, 0, 2, 1, 0);
    EXPECT_INTEGERS(kiln_expr("m[::-1] @ m[0, ::-1]", m), 10, 1);
}

TEST_ON_EVERY_DEVICE(among_duplicate_indices_the_last_store_wins_and_every_addition_counts) {
    KILN_SCOPE;
    EXPECT_INTEGERS(value_of("a = zeros(3, int64); a[arange(9000) %% 3] = arange(9000); a"), 8997, 8998,
                    8999);
    EXPECT_INTEGERS(value_of("a = zeros(3, int64); a[array([2, -1, 0, -3])] = arange(1, 5); a"), 4, 0, 2);
    EXPECT_INTEGERS(value_of("a = zeros(3, int64); a[arange(9000) %% 3] += 1; a"), 1, 1, 1);
    EXPECT_INTEGERS(
        value_of("a = zeros((2, 2), int64); a[arange(900) %% 2] = arange(1800).reshape(-1, 2); a"), 1796,
        1797, 1798, 1799);
    EXPECT_INTEGERS(value_of("a = zeros(3, int64); add_at(a, arange(9000) %% 3, 1); a"), 3000, 3000, 3000);
    /* Narrow elements share a word with their neighbours, and complex ones take two. */
    FOR_TYPES(type, KILN_I8, KILN_C128) {
        EXPECT_REALS(value_of("a = zeros(4, %s); add_at(a, arange(299) %% 3, 1); a", type), 100, 100, 99, 0);
        EXPECT_REALS(value_of("a = zeros(4, %s); i = arange(900); a[i %% 3] = i %% 100; a", type), 97, 98, 99,
                     0);
    }
}

TEST_ON_EVERY_DEVICE(a_lazy_value_does_not_see_a_later_write_to_its_input) {
    const char *const writes[] = {"x[1:2] = 100", "x[...] = 100",       "x += 96",        "x[::-1][-2] = 100",
                                  "x[[1]] = 100", "add_at(x, [1], 96)", "x[x == 4] = 100"};
    const int lengths[] = {3, 40000};
    for (size_t i = 0; i < COUNT_OF(writes) * COUNT_OF(lengths); i++) {
        KILN_SCOPE;
        int64_t n = lengths[i % 2];
        kiln_array *x = stored(kiln_arange(3, n + 3, 1, KILN_I64));
        kiln_array *y = kiln_mul(x, 2), *sum = kiln_sum(x, KILN_ALL_AXES), *copy = kiln_copy(x),
                   *picked = kiln_expr("arange(9)[x[:3]]", x), *sums = kiln_cumulative_sum(x, 0);
        EXPECT_OK(kiln_exec_n(writes[i / 2], "x", 1, (kiln_arg[]){KILN_ARG(x)}));
        EXPECT_INTEGERS(kiln_slice(x, "1"), 100);
        EXPECT_INTEGERS(kiln_expr("[y[:3], copy[:3], picked, sums[:3]]", y, copy, picked, sums), 6, 8, 10, 3,
                        4, 5, 3, 4, 5, 3, 7, 12);
        EXPECT_INTEGERS(sum, n * (n + 5) / 2);
    }
}

/* The lengths are on either side of those at which a transfer is staged, or cut into pieces. */
TEST_ON_EVERY_DEVICE(an_upload_is_finished_with_the_host_buffer_when_it_returns) {
    const int64_t lengths[] = {1, 4096, 300000, test_device_is_gpu() ? 9000001 : 600001};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        KILN_SCOPE;
        double *host = malloc((size_t)lengths[i] * sizeof *host);
        EXPECT(host);
        kiln_array *uploads[2];
        for (int turn = 0; turn < 2; turn++) {
            for (int64_t k = 0; k < lengths[i]; k++) host[k] = turn ? 7 : 1;
            uploads[turn] = kiln_from_host(host, KILN_SHAPE(lengths[i]), KILN_F64);
        }
        free(host);
        EXPECT_INTEGERS(kiln_sum(uploads[0], KILN_ALL_AXES), lengths[i]);
        EXPECT_INTEGERS(kiln_sum(uploads[1], KILN_ALL_AXES), 7 * lengths[i]);
    }
}
