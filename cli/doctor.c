#include "command.h"

#include "base/files.h"
#include "doctor/examination.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { USUAL_TIME_LIMIT = 30, LONGEST_TIME_LIMIT = 3600 };

typedef struct {
    bool as_json;
    const char *root, *capture, *reproducer;
    examination exam;
} request;

static kiln_status replay(arena *memory, void *context) {
    const request *asked = context;
    const char *outcome;
    TRY(replay_reproducer(memory, asked->reproducer, &outcome));
    printf("%s\n", outcome);
    return KILN_OK;
}

static kiln_status print_report(const request *asked) {
    text out = {0};
    (asked->as_json ? write_json_report : write_report)(&out, &asked->exam);
    kiln_status status = text_status(&out);
    if (status == KILN_OK) fputs(text_string(&out), stdout);
    free_text(&out);
    return status == KILN_OK ? flush_output() : status;
}

static kiln_status examine(arena *memory, void *context) {
    request *asked = context;
    asked->exam.memory = memory;
    if (asked->root && access(arena_format(memory, "%s/", asked->root), R_OK) != 0)
        return fail_on_file("read", asked->root);
    set_system_root(asked->root);
    if (asked->capture) TRY(prepare_capture(memory, asked->capture));
    /* Whoever started this may ignore the signal, and the way that a child ended would then be lost. */
    (void)signal(SIGCHLD, SIG_DFL);
    TRY(examine_machine(&asked->exam));
    TRY(print_report(asked));
    if (!asked->capture) return KILN_OK;
    TRY(capture_machine(&asked->exam, asked->capture));
    fprintf(stderr, "kiln: the facts and this report are saved in %s\n", asked->capture);
    return KILN_OK;
}

static exit_status run(char **words) {
    request asked = {0};
    const char *timeout = NULL;
    const option options[] = {{"--json", .flag = &asked.as_json},       {"--root", .value = &asked.root},
                              {"--capture", .value = &asked.capture},   {"--timeout", .value = &timeout},
                              {"--replay", .value = &asked.reproducer}, {0}};
    if (!read_options(&doctor_command, words, options, false)) return EXIT_MISUSED;
    if (asked.reproducer && (asked.as_json || asked.root || asked.capture || timeout))
        return report_misuse(&doctor_command, "--replay takes no other option");
    char *end = "";
    long seconds = timeout ? strtol(timeout, &end, 10) : USUAL_TIME_LIMIT;
    if (*end || seconds < 1 || seconds > LONGEST_TIME_LIMIT)
        return report_misuse(&doctor_command, "--timeout is '%s', and takes 1 to %d seconds", timeout,
                             LONGEST_TIME_LIMIT);
    asked.exam.time_limit = (int)seconds;

    arena memory = {0};
    exit_status status = report(with_arena(&memory, asked.reproducer ? replay : examine, &asked));
    if (!is_healthy(&asked.exam)) status = EXIT_FAILED;
    free_arena(&memory);
    return status;
}

const subcommand doctor_command = {
    "doctor", "kiln doctor [--json] [--root DIR] [--capture DIR]",
    "Runs a kernel on every device, and says why any cannot be used. It changes nothing.",
    "\n  --json          write the findings as JSON\n"
    "  --root DIR      read /proc, /sys, /dev and /etc under DIR\n"
    "  --capture DIR   save those facts and the report in DIR, without user or host names\n"
    "  --timeout N     give each step N seconds instead of 30\n"
    "  --replay FILE   compile the kernel that an internal-error saved, and do nothing else\n"
    "\nThe exit status is 1 if a finding is an error.\n",
    run};
