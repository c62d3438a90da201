/* Running a tool that misbehaves. */
#include "base/clock.h"
#include "base/program.h"
#include "support/test.h"

static kiln_status run_script(const char *script, int seconds, text *output) {
    return run_tool_within((const char *[]){"/bin/sh", "-c", script, NULL},
                           &(tool_limits){seconds, "/own/folder"}, output);
}

TEST(a_tool_has_no_input_and_the_temporary_folder_that_it_is_given) {
    text output = {0};
    bool is_right = run_script("cat; printf %s \"$TMPDIR\" >&2", 60, &output) == KILN_OK &&
                    !strcmp(text_string(&output), "/own/folder");
    free_text(&output);
    EXPECT(is_right);
}

TEST(a_tool_that_never_ends_is_ended_and_its_output_is_cut_short) {
    text output = {0};
    kiln_status status = run_script("head -c 1000000 /dev/zero; sleep 600", 1, &output);
    size_t length = output.length;
    free_text(&output);
    EXPECT_ERROR(status, KILN_ERROR_UNSUPPORTED, "did not finish in 1 s");
    EXPECT(length < 100000);
}

TEST(a_process_that_holds_the_output_open_is_not_waited_for) {
    text output = {0};
    int64_t start = clock_nanoseconds();
    kiln_status status = run_script("sleep 4 & echo sorry; exit 3", 60, &output);
    free_text(&output);
    EXPECT_ERROR(status, KILN_ERROR_UNSUPPORTED, "status 3: sorry");
    EXPECT(clock_nanoseconds() - start < 4e9);
}
