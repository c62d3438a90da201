#include "command.h"

#include "kiln/text.h"

#include <stdio.h>

static exit_status run(char **words) {
    if (!read_options(&functions_command, words, &(option){0}, false)) return EXIT_MISUSED;
    const kiln_function_info *function;
    for (size_t i = 0; (function = kiln_function_at(i)); i++)
        printf("%s(%s)  %s%s%s\n", function->name, function->signature, function->summary,
               function->aliases[0] ? " Also: " : "", function->aliases);
    return EXIT_DONE;
}

const subcommand functions_command = {"functions", "kiln functions",
                                      "Lists the functions of the language, one a line.", "", run};
