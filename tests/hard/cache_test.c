/* Whole processes that share a disk cache, which may be stale or damaged. */
#include "base/files.h"
#include "device/disk_cache.h"
#include "hard/values.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER BUILD_FOLDER "/tests/shared_cache"
#define OTHER_BUILD BUILD_FOLDER "/tests/other_build"
/* NumPy's answers. */
#define RIGHT_OUTPUT "1 4 7 332833500 -2857242858 "

static bool empty_the_cache(void) {
    return setenv("KILN_CACHE_DIR", FOLDER, 1) == 0 && clear_cache() == KILN_OK;
}

static FILE *start(const char *program) {
    char command[PATH_MAX + 64];
    snprintf(command, sizeof command, "KILN_DEVICE=%s '%s'", test_device(), program);
    /* NOLINTNEXTLINE(cert-env33-c): it runs a program of this build. */
    return popen(command, "r");
}

typedef enum { FAILED, WRONG, RIGHT } outcome;

static outcome finish(FILE *process) {
    char output[128] = "";
    if (!process) return FAILED;
    bool has_output = fgets(output, sizeof output, process) != NULL;
    return pclose(process) != 0 || !has_output ? FAILED : strcmp(output, RIGHT_OUTPUT) ? WRONG : RIGHT;
}

static bool overwrite(const char *path, const text *content) {
    FILE *file = fopen(path, "wb");
    bool is_whole = file && fwrite(content->data, 1, content->length, file) == content->length;
    return file && fclose(file) == 0 && is_whole;
}

/* A Kiln of the same version, whose kernels have the same names, but whose floor division rounds up. */
static bool make_other_build(void) {
    const char source[] = "return dividend / divisor - (";
    text program = {0};
    char *found = read_file(WORKLOAD, &program) == KILN_OK
                      ? memmem(program.data, program.length, source, strlen(source))
                      : NULL;
    if (found) *strchr(found, '-') = '+';
    bool is_made = found && overwrite(OTHER_BUILD, &program) && chmod(OTHER_BUILD, 0700) == 0;
    free_text(&program);
    return is_made;
}

TEST_ON_EVERY_DEVICE(kernels_that_another_build_cached_are_not_run) {
    EXPECT(empty_the_cache());
    EXPECT_THAT(make_other_build(),
                "cannot alter the text of kernels/math/integer_division.c in the program");
    EXPECT(finish(start(OTHER_BUILD)) == WRONG);
    EXPECT(finish(start(WORKLOAD)) == RIGHT);
    EXPECT(finish(start(OTHER_BUILD)) == WRONG);
    unlink(OTHER_BUILD);
}

TEST_ON_EVERY_DEVICE(sixteen_processes_may_start_on_an_empty_cache) {
    EXPECT(empty_the_cache());
    rmdir(FOLDER);
    FILE *processes[16];
    size_t right = 0;
    for (size_t i = 0; i < COUNT_OF(processes); i++) processes[i] = start(WORKLOAD);
    for (size_t i = 0; i < COUNT_OF(processes); i++) right += finish(processes[i]) == RIGHT;
    EXPECT_THAT(right == COUNT_OF(processes), "only %zu are right", right);
    EXPECT(finish(start(WORKLOAD)) == RIGHT);
}

typedef enum { HALVED, EMPTIED, END_ZEROED, BIT_FLIPPED, DAMAGE_COUNT } damage;

static bool damage_entry(const char *path, damage how) {
    text entry = {0};
    bool is_read = read_file(path, &entry) == KILN_OK && entry.length > 0;
    size_t quarter = entry.length / 4;
    if (is_read && how == END_ZEROED) memset(entry.data + entry.length - quarter, 0, quarter);
    if (is_read && how == BIT_FLIPPED) entry.data[3 * quarter] ^= 4;
    entry.length = how == HALVED ? 2 * quarter : how == EMPTIED ? 0 : entry.length;
    bool is_damaged = is_read && overwrite(path, &entry);
    free_text(&entry);
    return is_damaged;
}

TEST_ON_EVERY_DEVICE(torn_entries_are_replaced) {
    EXPECT(empty_the_cache() && finish(start(WORKLOAD)) == RIGHT);
    for (damage how = 0; how < DAMAGE_COUNT; how++) {
        glob_t entries = {0};
        glob(FOLDER "/*", 0, NULL, &entries);
        size_t count = entries.gl_pathc, damaged = 0;
        for (size_t i = 0; i < count; i++) damaged += damage_entry(entries.gl_pathv[i], how);
        globfree(&entries);
        if (count == 0 && !test_device_is_gpu()) SKIP("this device keeps nothing in the disk cache");
        EXPECT_THAT(count > 0 && damaged == count, "%zu of %zu entries were damaged", damaged, count);
        EXPECT_THAT(finish(start(WORKLOAD)) == RIGHT, "after damage %d", (int)how);
    }
}
