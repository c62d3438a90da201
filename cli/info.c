#include "command.h"

#include "doctor/info_text.h"

#include <stdio.h>

static kiln_status show_info(bool as_json) {
    const kiln_info *info;
    TRY(kiln_get_info(&info));
    text out = {0};
    (as_json ? append_info_json : append_info)(&out, info);
    kiln_status status = text_status(&out);
    if (status == KILN_OK) printf("%s", text_string(&out));
    free_text(&out);
    kiln_free_info(info);
    return status;
}

static exit_status run(char **words) {
    bool as_json = false;
    const option options[] = {{"--json", .flag = &as_json}, {0}};
    return read_options(&info_command, words, options, false) ? report(show_info(as_json)) : EXIT_MISUSED;
}

const subcommand info_command = {
    "info", "kiln info [--json]",
    "Shows the driver, the devices, optional libraries and the settings in force.",
    "\n  --json   as one JSON object\n", run};
