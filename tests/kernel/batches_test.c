/* Loops whose turns are run several at a time, against the same loops on the host. */
#include "support/test.h"

#include <limits.h>
#include <stdlib.h>

#define WALK(name, type, comparison)                                         \
    static uint64_t name(const int *x, type start, type end, type step) {    \
        uint64_t h = 0;                                                      \
        type i = start;                                                      \
        for (; i comparison end; i += step) h = h * 31 + (uint64_t)x[i & 7]; \
        return h ^ (uint64_t)i;                                              \
    }

/* clang-format off */
KILN_KERNELS(loops,
    WALK(below, int, <)
    WALK(up_to, long, <=)
    WALK(wrapping, unsigned, <)

    static uint64_t walk(const int *x, const long row[4]) {
        return row[0] == 0   ? below(x, (int)row[1], (int)row[2], (int)row[3])
               : row[0] == 1 ? up_to(x, row[1], row[2], row[3])
                             : wrapping(x, (unsigned)row[1], (unsigned)row[2], (unsigned)row[3]);
    }

    static void walk_all(long n, const int x[8], const long rows[n][4], uint64_t out[n]) {
        long i = kiln_global_id(0);
        if (i < n) out[i] = walk(x, rows[i]);
    }

    static void total(long n, const float x[n], float sum[1]) {
        float partial = 0;
        for (long i = 0; i < n; i++) partial += x[i];
        sum[0] = partial;
    })
/* clang-format on */

TEST_ON_EVERY_DEVICE(batches_take_the_same_turns_at_every_length_and_at_the_ends_of_a_type) {
    KILN_SCOPE;
    enum { EDGES = 8, COUNT = 64 };
    long rows[COUNT][4] = {{0, INT_MIN, INT_MIN + 2, 1},
                           {0, INT_MAX - 9, INT_MAX, 1},
                           {0, INT_MIN, 0, 1 << 30},
                           {1, LONG_MIN, LONG_MIN, 1},
                           {1, LONG_MAX - 9, LONG_MAX - 1, 1},
                           {2, 0, 2, 1},
                           {2, 9, 100, -2},
                           {2, 5, 100, 0x55555556}};
    for (int i = EDGES; i < COUNT; i++) memcpy(rows[i], (long[]){i % 3, 3, i / 3, 1 + i % 2}, sizeof rows[i]);
    const int x[8] = {2, 3, 5, 7, 11, 13, 17, 19};
    uint64_t got[COUNT];
    kiln_array *out = kiln_zeros(KILN_SHAPE(COUNT), KILN_U64);
    EXPECT_OK(kiln_launch(loops, "walk_all", KILN_GRID(COUNT), kiln_from_host(x, KILN_SHAPE(8), KILN_I32),
                          kiln_from_host(rows, KILN_SHAPE(COUNT, 4), KILN_I64), out));
    EXPECT_OK(kiln_to_host(out, KILN_U64, got, sizeof got));
    for (int i = 0; i < COUNT; i++) EXPECT_THAT(got[i] == walk(x, rows[i]), "row %d differs", i);
}

static int count_loads(const char *kernel) {
    char *code;
    int count = 0;
    if (kiln_kernel_code(loops, kernel, KILN_GRID(1), KILN_CODE_PTX, "sm_90", &code) != KILN_OK) return -1;
    for (const char *at = code; (at = strstr(at, "ld.global")); at++) count++;
    free(code);
    return count;
}

TEST(a_counted_loop_becomes_one_of_four_loads_and_one_for_the_rest) {
    EXPECT(count_loads("total") == 4 + 1);
    EXPECT(count_loads("walk_all") >= 3 * (4 + 1));
}
