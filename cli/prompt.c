#include "command.h"

#include "base/error.h"
#include "base/files.h"
#include "expr/session.h"
#include "expr/tokens.h"
#include "expr/values.h"
#include "kiln.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Reads lines until they make whole statements. False at the end of the input. */
static bool read_entry(text *entry, bool is_terminal) {
    char *line = NULL;
    size_t capacity = 0;
    entry->length = 0;
    do {
        if (is_terminal) fputs(entry->length ? "... " : ">>> ", stderr);
        ssize_t length = getline(&line, &capacity, stdin);
        if (length < 0) break;
        append_bytes(entry, line, (size_t)length);
    } while (text_status(entry) == KILN_OK && is_unfinished(entry->data));
    free(line);
    return entry->length > 0 || text_status(entry) != KILN_OK;
}

static bool asks_to_leave(const char *entry) {
    if (strncmp(entry, "exit", 4) != 0 && strncmp(entry, "quit", 4) != 0) return false;
    return entry[4 + strspn(entry + 4, "() \t\r\n")] == '\0';
}

static kiln_status run_entry(session *state, const text *entry) {
    TRY(text_status(entry));
    if (strlen(text_string(entry)) != entry->length)
        return fail(KILN_ERROR_SYNTAX, "the input has a zero byte, so it is not plain text",
                    "Save a script as UTF-8. To read an array from a pipe, use kiln eval a a=-.");
    kiln_arg result;
    TRY(run_in_session(state, entry->data, &result));
    kiln_status status = result.kind == KILN_ARG_NONE ? KILN_OK : print_values(&result, 1);
    release_value(&result);
    return status;
}

/* A person has seen each error, but whoever pipes a script in learns of one from the exit status. */
static exit_status converse(session *state) {
    bool is_terminal = isatty(STDIN_FILENO), has_failed = false;
    if (is_terminal)
        fprintf(stderr, "Kiln %s. Try a = randn(4, 4), then sin(a). Ctrl-D leaves.\n", KILN_VERSION);
    text entry = {0};
    while (!ferror(stdout) && text_status(&entry) == KILN_OK && read_entry(&entry, is_terminal) &&
           !asks_to_leave(text_string(&entry)))
        has_failed |= report(run_entry(state, &entry)) != EXIT_DONE;
    free_text(&entry);
    if (ferror(stdin)) return report(fail_on_file("read", "standard input"));
    if (is_terminal && feof(stdin)) fputs("\n", stderr);
    return has_failed && (!is_terminal || ferror(stdout)) ? EXIT_FAILED : EXIT_DONE;
}

static exit_status run(char **words) {
    const char *device = NULL;
    const option options[] = {{"--device", .value = &device}, {0}};
    if (!read_options(&prompt_command, words, options, false)) return EXIT_MISUSED;
    if (device && report(kiln_set_device(device)) != EXIT_DONE) return EXIT_FAILED;
    session state = begin_session();
    exit_status status = converse(&state);
    end_session(&state);
    return status;
}

const subcommand prompt_command = {
    "prompt", "kiln [--device D]", "Reads statements from a terminal or a pipe, and prints each value.",
    "Names keep their values from line to line. exit, or the end of the input, leaves.\n", run};
