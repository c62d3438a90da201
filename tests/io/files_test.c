/* Printing, loading and saving from C. tests/python compares them with NumPy at length. */
#include "support/test.h"

#include <stdlib.h>
#include <unistd.h>

#define PATH BUILD_FOLDER "/files_test.npy"

TEST_ON_EVERY_DEVICE(printing_a_long_array_computes_and_copies_only_its_corners) {
    KILN_SCOPE;
    kiln_array *a = kiln_expr("arange(10**6)[:, None] * 10**6 + arange(10**6)");
    kiln_reset_peak_bytes();
    kiln_stats before = kiln_get_stats();
    char *string;
    EXPECT_OK(kiln_to_string(a, KILN_STYLE_REPR, &string));
    kiln_stats after = kiln_get_stats();
    bool ends_well = strstr(string, "999999999998, 999999999999]], shape=(1000000, 1000000))") != NULL;
    free(string);
    EXPECT(ends_well);
    EXPECT(after.launches == before.launches + 1 && after.copies == before.copies + 1);
    EXPECT(after.peak_bytes - before.bytes_in_use <= 4096);
}

TEST(printing_to_a_full_disk_is_an_error) {
    KILN_SCOPE;
    FILE *full = fopen("/dev/full", "w");
    if (!full) SKIP("there is no /dev/full");
    kiln_status status = kiln_print(kiln_expr("1"), full);
    (void)fclose(full);
    EXPECT_ERROR(status, KILN_ERROR_FILE, "No space left");
}

TEST_ON_EVERY_DEVICE(a_loaded_array_does_not_depend_on_its_file) {
    KILN_SCOPE;
    EXPECT_OK(kiln_save(kiln_expr("[8, 9]"), PATH));
    kiln_array *loaded = kiln_load(PATH);
    FILE *same_file = fopen(PATH, "r+");
    EXPECT(same_file && fseek(same_file, -8, SEEK_END) == 0 && fputc(1, same_file) == 1 &&
           !fclose(same_file));
    EXPECT(kiln_item(kiln_slice(kiln_load(PATH), "1")) == 1);
    EXPECT(truncate(PATH, 0) == 0 && unlink(PATH) == 0);
    EXPECT(kiln_item(kiln_expr("loaded[0] * 10 + loaded[1]", loaded)) == 89);
}

TEST(saving_an_errored_array_leaves_the_old_file) {
    KILN_SCOPE;
    EXPECT_OK(kiln_save(kiln_expr("7"), PATH));
    EXPECT_ERROR(kiln_save(kiln_load(PATH ".absent"), PATH), KILN_ERROR_FILE, ".absent: No such file");
    EXPECT(kiln_item(kiln_load(PATH)) == 7);
    unlink(PATH);
}
