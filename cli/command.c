#include "command.h"

#include "base/files.h"
#include "base/letters.h"
#include "base/spelling.h"
#include "kiln/errors.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

exit_status report_misuse(const subcommand *command, const char *format, ...) {
    fputs("kiln: ", stderr);
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): the analyser overlooks the va_start above. */
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    if (command) fprintf(stderr, "\nusage: %s", command->usage);
    fputs("\nRun kiln --help for more.\n", stderr);
    return EXIT_MISUSED;
}

exit_status report(kiln_status status) {
    if (status == KILN_OK) return EXIT_DONE;
    fprintf(stderr, "kiln: %s\n", kiln_error_text());
    return EXIT_FAILED;
}

kiln_status flush_output(void) {
    return fflush(stdout) == 0 && !ferror(stdout) ? KILN_OK : fail_on_file("print to", "standard output");
}

/* A word with one dash is an option only if it is a known one, because an expression may start with a minus.
 */
static const option *find_option(const option *options, const char *word) {
    size_t length = strcspn(word, "=");
    for (const option *known = options; known->name; known++) {
        if (!strncmp(known->name, word, length) && !known->name[length]) return known;
        if (known->short_name && !strcmp(known->short_name, word)) return known;
    }
    return NULL;
}

static void report_unknown_word(const subcommand *command, const option *options, const char *word) {
    suggestion nearest = {.typed = word};
    for (const option *known = options; known->name; known++) offer_name(&nearest, known->name);
    if (nearest.best)
        report_misuse(command, "there is no option '%s'. Did you mean %s?", word, nearest.best);
    else
        report_misuse(command, word[0] == '-' ? "there is no option '%s'" : "unexpected argument '%s'", word);
}

static bool is_long_option(const char *word) { return !strncmp(word, "--", 2) && is_letter(word[2]); }

/* Returns what is wrong, or NULL. */
static const char *take_option(const option *known, char ***cursor) {
    const char *equals = strchr(**cursor, '=');
    if (known->flag) {
        *known->flag = true;
        return equals ? "takes no value" : NULL;
    }
    if (*known->value) return "is given twice";
    *known->value = equals ? equals + 1 : *++*cursor;
    return *known->value && **known->value && (equals || !is_long_option(*known->value)) ? NULL
                                                                                         : "needs a value";
}

bool read_options(const subcommand *command, char **words, const option *options, bool allows_operands) {
    char **operands = words;
    for (bool options_ended = false; *words; words++) {
        const char *word = *words;
        const option *known = options_ended ? NULL : find_option(options, word);
        bool has_two_dashes = !options_ended && !strncmp(word, "--", 2);
        if (known) {
            const char *fault = take_option(known, &words);
            if (!fault) continue;
            report_misuse(command, "%s %s", known->name, fault);
            return false;
        }
        if (has_two_dashes && !word[2]) {
            options_ended = true;
        } else if (!allows_operands || (!options_ended && is_long_option(word))) {
            report_unknown_word(command, options, word);
            return false;
        } else {
            *operands++ = *words;
        }
    }
    *operands = NULL;
    return true;
}
