/* Bad indices, and the checks and wide arithmetic that the optimiser removes. */
#include "compile/compile.h"
#include "graph/call.h"
#include "ir/edit.h"
#include "kernel/form.h"
#include "support/arrays.h"
#include "support/ptxas.h"

#include <assert.h>

/* clang-format off */
KILN_KERNELS(faulty,
    typedef struct { int values[3]; } triple;
    static const int primes[4] = {2, 3, 5, 7};
    static int prime(long k) { return primes[k]; }

    static void next_column(long n, long m, int a[n][m]) {
        long i = kiln_global_id(0), j = kiln_global_id(1);
        if (i == 1 && j < m) a[i][j + 1] = 9;
    }
    static void reach(int which, long k, long n, int a[n], triple triples[1]) {
        KILN_SHARED int tile[2][3];
        int own[5] = {0}, *dynamic = kiln_dynamic_shared(), *flat = &tile[0][0], *moving = a;
        if (kiln_global_id(0) != 0) return;
        for (long i = 0; i < k && i < 100; i++) moving++;
        switch (which) {
        case 0: a[0] = a[k] + 1; break;
        case 1: tile[1][k] = 1; break;
        case 2: a[0] = ++own[k]; break;
        case 3: a[0] = prime(k); break;
        case 4: dynamic[k] = 1; break;
        case 5: flat[k] = 1; break;
        case 6: *moving = 1; break;
        case 7: triples[0].values[k] = 1; break;
        case 8: kiln_atomic_add(a + k, 1); break;
        case 10: *(char *)(a + k) = 1; break;
        case 11: (&tile[k][0])[1] = 1; break;
        case 12: for (int *p = a + k, i = 0; i < n; i++) *p++ = 1; break;
        case 13: *(triple *)(a + k) = triples[0]; break;
        default: assert(k < 4);
        }
    })

#define TILE 16
KILN_KERNELS(sound,
    static void product(long n, long k, long m, const float a[n][k], const float b[k][m], float c[n][m]) {
        KILN_SHARED float left[TILE][TILE], right[TILE][TILE];
        long i = kiln_global_id(0), j = kiln_global_id(1), y = kiln_local_id(0), x = kiln_local_id(1);
        float sum = 0;
        for (long t = 0; t < k; t += TILE) {
            left[y][x] = i < n && t + x < k ? a[i][t + x] : 0;
            right[y][x] = t + y < k && j < m ? b[t + y][j] : 0;
            kiln_barrier();
            for (long s = 0; s < TILE; s++) sum += left[y][s] * right[s][x];
            kiln_barrier();
        }
        if (i < n && j < m) c[i][j] = sum;
    }
    static void stencil(long n, long m, long p, const float u[n][m][p], float v[n][m][p]) {
        long i = kiln_global_id(0), j = kiln_global_id(1), k = kiln_global_id(2);
        if (i < 1 || i >= n - 1 || j < 1 || j >= m - 1 || k < 1 || k >= p - 1) return;
        v[i][j][k] = u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k] + u[i][j + 1][k] + u[i][j][k - 1] +
                     u[i][j][k + 1] - 6 * u[i][j][k];
    }
    static void loops(long n, const unsigned char a[n], const int edges[n + 1], int counts[256]) {
        long step = kiln_group_size(0) * kiln_group_count(0);
        for (long i = kiln_global_id(0); i < n; i += step) kiln_atomic_add(&counts[a[i]], edges[i + 1]);
        for (long i = n - 1; i >= 0; i--)
            for (long j = 0; j <= i; j++) counts[(i + j) % 256] += a[i - j] + a[(i + 1) % n];
    }
    static void gather(long n, const int a[n], int out[n]) {
        long i = kiln_global_id(0);
        if (i < n) out[i] = a[a[i]];
    })
/* clang-format on */

static kiln_status reach_with(int which, long k, kiln_array *a) {
    TRY(kiln_launch(faulty, "reach", kiln_with_shared(KILN_GRID(1), 28), which, k, a,
                    kiln_zeros(KILN_SHAPE(1, 3), KILN_I32)));
    return kiln_synchronize();
}

TEST_ON_EVERY_DEVICE(a_bad_index_is_named_and_skipped_and_the_device_lives_on) {
    KILN_SCOPE;
    kiln_array *a = kiln_zeros(KILN_SHAPE(3, 2), KILN_I32);
    EXPECT_OK(kiln_launch(faulty, "next_column", KILN_GRID(3, 2), a));
    EXPECT_ERROR(
        kiln_synchronize(), KILN_ERROR_INDEX,
        "in a[i][j + 1], the index 2 is out of range for axis 1, whose extent is 2 (kernel next_column, thread (1, 1)");
    EXPECT_VALUES(a, 0, 0, 0, 9, 0, 0);
}

TEST_ON_EVERY_DEVICE(every_kind_of_array_and_pointer_is_checked_at_its_exact_end) {
    KILN_SCOPE;
    static const struct {
        int extent;
        const char *words;
    } cases[] = {{8, "a[k]"},      {3, "tile[1][k]"},           {5, "own[k]"},
                 {4, "primes[k]"}, {7, "dynamic[k]"},           {6, "flat[k]"},
                 {8, "*moving"},   {3, "triples[0].values[k]"}, {8, "a + k"}};
    kiln_array *a = kiln_zeros(KILN_SHAPE(8), KILN_I32);
    for (int which = 0; which < (int)COUNT_OF(cases); which++) {
        EXPECT_OK(reach_with(which, cases[which].extent - 1, a));
        EXPECT_ERROR(reach_with(which, cases[which].extent, a), KILN_ERROR_INDEX, cases[which].words);
    }
    EXPECT_ERROR(reach_with(0, -1, a), KILN_ERROR_INDEX, "the index -1 is out of range for the extent 8");
    EXPECT(kiln_item(kiln_slice(a, "0")) == 1);
    EXPECT_ERROR(reach_with(1, 1L << 32, a), KILN_ERROR_INDEX, "the index 4294967296");
    EXPECT_ERROR(reach_with(5, 1L << 32, a), KILN_ERROR_INDEX, "flat[k]");
    EXPECT_OK(reach_with(9, 3, a));
    EXPECT_ERROR(reach_with(9, 4, a), KILN_ERROR_ASSERTION, "'k < 4' failed in reach");
}

TEST_ON_EVERY_DEVICE(an_index_does_not_wrap_into_range_when_its_pointer_is_cast_or_moved) {
    KILN_SCOPE;
    kiln_array *a = kiln_zeros(KILN_SHAPE(8), KILN_I32);
    EXPECT_ERROR(reach_with(10, 1L << 30, a), KILN_ERROR_INDEX, "the index 4294967296");
    EXPECT_ERROR(reach_with(11, 1L << 32, a), KILN_ERROR_INDEX, "(&tile[k][0])[1]");
    EXPECT_ERROR(reach_with(12, 1L << 32, a), KILN_ERROR_INDEX, "*p++");
    EXPECT_OK(reach_with(13, 5, a));
    EXPECT_ERROR(reach_with(13, 6, a), KILN_ERROR_INDEX, "the index 6");
    EXPECT_ERROR(reach_with(13, INT64_MAX, a), KILN_ERROR_INDEX, "the index 9223372036854775807");
    EXPECT_VALUES(a, 0, 0, 0, 0, 0, 0, 0, 0);
}

TEST_ON_EVERY_DEVICE(checks_can_be_left_out_of_a_launch_or_a_module) {
    KILN_SCOPE;
    kiln_array *a = kiln_zeros(KILN_SHAPE(3, 2), KILN_I32), *b = kiln_zeros(KILN_SHAPE(3, 2), KILN_I32);
    EXPECT_OK(kiln_launch(faulty, "next_column", kiln_unchecked(KILN_GRID(3, 2)), a));
    EXPECT_VALUES(a, 0, 0, 0, 9, 9, 0);
    kiln_module *unchecked;
    EXPECT_OK(kiln_module_with_options(
        faulty, &(kiln_module_options){sizeof(kiln_module_options), .unchecked = true}, &unchecked));
    EXPECT_OK(kiln_launch(unchecked, "next_column", KILN_GRID(3, 2), b));
    EXPECT_VALUES(b, 0, 0, 0, 9, 9, 0);
}

TEST_ON_EVERY_DEVICE(a_tiled_product_agrees_with_matmul_at_ragged_edges) {
    KILN_SCOPE;
    kiln_array *a = stored_pattern(KILN_SHAPE(17, 35), KILN_F32),
               *c = kiln_zeros(KILN_SHAPE(17, 19), KILN_F32);
    kiln_array *b = kiln_matrix_transpose(stored_pattern(KILN_SHAPE(19, 35), KILN_F32));
    EXPECT_OK(kiln_launch(sound, "product", kiln_grouped(KILN_GRID(17, 19), KILN_GRID(TILE, TILE)), a, b, c));
    EXPECT(kiln_item(kiln_all(kiln_equal(c, kiln_matmul(a, b)), KILN_ALL_AXES)) == 1);
}

static kiln_status prepare(arena *memory, const char *name, kiln_grid grid, const target_description *target,
                           prepared_kernel *prepared) {
    PUBLIC_CALL;
    module_function *launched;
    kernel_form form;
    kernel_code code;
    TRY(find_module_kernel(sound, name, &launched));
    TRY(choose_grid_form(launched, &grid, &form));
    TRY(build_kernel_code(memory, launched, &form, &code));
    return prepare_kernel(memory, code.function, target, prepared);
}

/* Both are -1 if it does not compile or assemble. */
typedef struct {
    int checks, wide_operations;
} costs;

static costs measure(const char *name, kiln_grid grid, const target_description *target) {
    arena memory = {0};
    prepared_kernel prepared;
    text code = {0}, messages = {0};
    costs found = {-1, -1};
    if (prepare(&memory, name, grid, target, &prepared) == KILN_OK &&
        emit_kernel(&prepared, target, &code) == KILN_OK &&
        (target->language != TARGET_PTX || assemble_ptx(text_string(&code), target, &messages))) {
        found = (costs){prepared.checks.count, 0};
        IR_FOR_EACH_NESTED(at, prepared.function->body)
        found.wide_operations += ir_is_arithmetic(at->op) && ir_type_size(at->operands[0]->type) == 8;
    }
    free_text(&code);
    free_text(&messages);
    free_arena(&memory);
    return found;
}

TEST(guards_and_loop_bounds_prove_checks_and_keep_indices_in_32_bits) {
    target_description target;
    EXPECT_OK(describe_target("sim", &target));
    costs product = measure("product", kiln_grouped(KILN_GRID(99, 99), KILN_GRID(TILE, TILE)), &target);
    EXPECT(product.checks == 0 && product.wide_operations == 0);
    costs stencil = measure("stencil", KILN_GRID(99, 99, 99), &target);
    EXPECT(stencil.checks == 0 && stencil.wide_operations == 0);
    costs loops = measure("loops", KILN_GRID(99), &target);
    EXPECT_THAT(loops.checks == 0 && loops.wide_operations == 0, "%d checks and %d wide operations",
                loops.checks, loops.wide_operations);
    EXPECT(measure("gather", KILN_GRID(99), &target).checks == 1);
    EXPECT(measure("product", kiln_grouped(KILN_GRID(99, 99), KILN_GRID(TILE, 2L * TILE)), &target).checks >
           0);
}

TEST_ON_EVERY_TIER(checked_and_split_kernels_assemble) {
    EXPECT(measure("gather", KILN_GRID(1L << 40, 1), test_tier()).checks == 1);
}
