/* tests/python/test_fft.py has the many lengths and layouts. These run under the sanitizers too. */
#include "libs/binding.h"
#include "support/arrays.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

enum { ROWS = 2, LONGEST = 17 };

__attribute__((constructor)) static void limit_memory(void) { setenv("KILN_MEMORY_LIMIT", "64MiB", 1); }

static double error_against_definition(int length) {
    KILN_SCOPE;
    double complex spectrum[LONGEST][ROWS];
    kiln_array *x = kiln_fft_fft(stored_pattern(KILN_SHAPE(length, ROWS), KILN_F64), 0);
    if (kiln_to_host(x, KILN_C128, spectrum, (size_t)length * sizeof *spectrum) != KILN_OK) return NAN;
    double error = 0;
    for (int row = 0; row < ROWS; row++)
        for (int k = 0; k < length; k++) {
            for (int j = 0; j < length; j++)
                spectrum[k][row] -= (j * ROWS + row) * cexp(-2 * I * M_PI * (j * k % length) / length);
            error += cabs(spectrum[k][row]);
        }
    return error;
}

TEST_ON_EVERY_DEVICE(a_transform_is_its_definition_with_the_library_and_without) {
    for (int is_own = 0; is_own < 2; is_own++) {
        prefer_own_kernels(is_own);
        double error = error_against_definition(12) + error_against_definition(LONGEST);
        prefer_own_kernels(false);
        EXPECT(error < 1e-11);
    }
}

TEST_ON_EVERY_DEVICE(real_data_comes_back_from_more_plans_than_are_kept) {
    for (int64_t batch = 1; batch <= 20; batch++) {
        KILN_SCOPE;
        kiln_array *x = stored_pattern(KILN_SHAPE(3, batch, 4), KILN_F32);
        kiln_array *back = kiln_fft_irfftn(kiln_fft_rfftn(x, KILN_AXES(0, 2)), KILN_AXES(0, 2));
        EXPECT(kiln_item(kiln_expr("abs(back - x).max()", back, x)) < 1e-4);
    }
}

static int emptyings;

static kiln_status count_emptying(const library_site *site, void *cache) {
    (void)site, (void)cache;
    emptyings++;
    return KILN_OK;
}

TEST(plans_are_let_go_when_memory_runs_out_and_made_again) {
    static library_cache watcher = {.empty = count_emptying};
    KILN_SCOPE;
    device *cpu;
    EXPECT_OK(kiln_set_device("cpu"));
    EXPECT_OK(find_device("cpu", &cpu));
    add_library_cache(cpu, &watcher);
    EXPECT(error_against_definition(12) < 1e-11 && emptyings == 0);
    /* The first block fits, and the second cannot. */
    buffer *blocks[2] = {NULL};
    kiln_status status = KILN_OK;
    for (int i = 0; i < 2 && status == KILN_OK; i++)
        status = allocate_buffer(current_stream(cpu), 40 << 20, &blocks[i]);
    for (int i = 0; i < 2; i++) free_buffer(blocks[i]);
    EXPECT(status == KILN_ERROR_MEMORY && emptyings == 1);
    EXPECT(error_against_definition(12) < 1e-11);
}

TEST(bad_options_are_refused) {
    KILN_SCOPE;
    kiln_array *x = kiln_ones(KILN_SHAPE(4), KILN_F32);
    kiln_fft_options options = {sizeof options, .norm = 3};
    EXPECT_ERROR(kiln_check(kiln_fft_fft_ex(x, 0, &options)), KILN_ERROR_VALUE, "3 is not a norm");
    kiln_fftn_options lengths = {sizeof lengths, .s = {.rank = 17}};
    EXPECT_ERROR(kiln_check(kiln_fft_fftn_ex(x, KILN_ALL_AXES, &lengths)), KILN_ERROR_VALUE, "17 lengths");
    lengths.s = KILN_SHAPE(2, 2);
    EXPECT_ERROR(kiln_check(kiln_fft_fftn_ex(x, KILN_ALL_AXES, &lengths)), KILN_ERROR_AXIS, "axis -2");
}
