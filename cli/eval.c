#include "command.h"
#include "inputs.h"
#include "output.h"
#include "progress.h"

#include "base/error.h"
#include "expr/printing.h"
#include "expr/program.h"
#include "expr/session.h"
#include "io/formats.h"
#include "libs/binding.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *expression, *device, *form, *target;
    char **inputs; /* Each is NAME=VALUE. */
    input_options reading;
    output_options output;
    bool shows_stats;
} request;

static exit_status check_request(request *asked) {
    const char *form = asked->form;
    if (!asked->expression) return report_misuse(&eval_command, "there is no expression to evaluate");
    if (form && strcmp(form, "plan") != 0 && strcmp(form, "ir") != 0 && strcmp(form, "ptx") != 0 &&
        strcmp(form, "hip") != 0 && strcmp(form, "c") != 0)
        return report_misuse(&eval_command, "--emit takes plan, ir, ptx, hip or c, not '%s'", form);
    if (asked->target && !form)
        return report_misuse(&eval_command,
                             "--target goes with --emit. To choose where it runs, use --device.");
    if (asked->output.path && form)
        return report_misuse(&eval_command, "--emit computes no result for -o. Redirect its output instead.");
    if (check_output_options(&eval_command, &asked->output) != EXIT_DONE ||
        check_input_options(&eval_command, asked->inputs, &asked->reading) != EXIT_DONE)
        return EXIT_MISUSED;
    return check_inputs(&eval_command, asked->inputs);
}

static bool has_text(kiln_arg value) {
    for (int i = 0; value.kind == KILN_ARG_TUPLE && i < value.count; i++)
        if (has_text(value.as.items[i])) return true;
    return value.kind == KILN_ARG_TEXT;
}

static kiln_status to_array(kiln_arg value, const char *option_name, kiln_array **array) {
    if (value.kind == KILN_ARG_TUPLE && has_text(value))
        return fail(KILN_ERROR_TYPE, cause("%s needs an array, but the value has strings in it", option_name),
                    "Pick one array. To write several with their names, call save_all(file, pairs).");
    if (value.kind != KILN_ARG_ARRAY && value.kind != KILN_ARG_TUPLE && !is_number(value))
        return fail(KILN_ERROR_TYPE,
                    cause("%s needs an array, but the value is %s", option_name, describe_kind(value)),
                    "End the text with an expression whose value is an array.");
    *array = value.kind == KILN_ARG_ARRAY ? value.as.array : kiln_asarray(value, KILN_DEFAULT_DTYPE);
    return kiln_check(*array);
}

/* The arrays of a tuple are described together, since they would be computed together. */
static kiln_status explain(const request *asked, kiln_arg result) {
    enum { MOST_ARRAYS = 64 };
    kiln_array *arrays[MOST_ARRAYS];
    kiln_arg list =
        result.kind == KILN_ARG_TUPLE && result.count <= MOST_ARRAYS ? result : tuple_value(&result, 1);
    for (int i = 0; i < list.count; i++) TRY(to_array(list.as.items[i], "--emit", &arrays[i]));
    char *description;
    TRY(kiln_explain((size_t)list.count, arrays, asked->form, asked->target, &description));
    fputs(description, stdout);
    free(description);
    return flush_output();
}

static kiln_status deliver(const request *asked, kiln_arg result) {
    if (asked->form) return explain(asked, result);
    if (!asked->output.path) {
        if (result.kind != KILN_ARG_NONE) TRY(print_values(&result, 1));
        return kiln_synchronize();
    }
    kiln_array *array = NULL;
    TRY(to_array(result, "-o", &array));
    return save_output(&asked->output, array);
}

static kiln_status evaluate(const request *asked, session *state) {
    /* A syntax error should not wait for a GPU to start or for gigabytes to load. */
    TRY(check_syntax(asked->expression));
    /* Code for a named target needs no GPU, so none is opened. */
    if (asked->device || asked->target) TRY(kiln_set_device(asked->device ? asked->device : "cpu"));
    /* A library would do its work at the call, and leave nothing to show. */
    prefer_own_kernels(asked->form != NULL);
    KILN_SCOPE;
    TRY(bind_inputs(state, asked->inputs, &asked->reading.loading));
    kiln_arg result;
    TRY(run_in_session(state, asked->expression, &result));
    kiln_status status = deliver(asked, result);
    release_value(&result);
    return status;
}

static void print_stats(void) {
    kiln_stats stats = kiln_get_stats();
    const char *device = kiln_current_device();
    fprintf(stderr, "device: %s\n", device ? device : "none");
    fprintf(stderr, "launches: %" PRIu64 "\ncompilations: %" PRIu64 "\n", stats.launches, stats.compilations);
    fprintf(stderr, "copies: %" PRIu64 "\npeak_bytes: %" PRIu64 "\n", stats.copies, stats.peak_bytes);
}

static exit_status run(char **words) {
    request asked = {0};
    const option options[] = {OUTPUT_OPTIONS(&asked.output),
                              INPUT_OPTIONS(&asked.reading),
                              {"--device", .value = &asked.device},
                              {"--stats", .flag = &asked.shows_stats},
                              {"--emit", .value = &asked.form},
                              {"--target", .value = &asked.target},
                              {0}};
    if (!read_options(&eval_command, words, options, true)) return EXIT_MISUSED;
    asked.expression = words[0];
    asked.inputs = words + 1;
    if (check_request(&asked) != EXIT_DONE) return EXIT_MISUSED;
    session state = begin_session();
    /* Code and files go to standard output without making way for the line of progress. */
    bool saves_to_terminal = asked.output.path && !strcmp(asked.output.path, "-") && isatty(STDOUT_FILENO);
    if (!asked.form && !saves_to_terminal) begin_progress();
    kiln_status outcome = evaluate(&asked, &state);
    end_progress();
    exit_status status = report(outcome);
    end_session(&state);
    if (status == EXIT_DONE && asked.shows_stats) print_stats();
    return status;
}

const subcommand eval_command = {
    "eval", "kiln eval EXPRESSION [NAME=FILE | NAME=NUMBER]... [OPTION]...",
    "Evaluates an expression in NumPy's syntax: kiln eval 'b * sin(a)' a=in.npy b=2.5 -o out.npy",
    "\n"
    "  --device D           run on cuda:0, hip:0, cpu or sim, instead of the best device\n"
    "  --stats              count kernels, copies and memory, on standard error\n"
    "  --emit FORM          show the kernels instead of running them: plan, ir, ptx, hip or c\n"
    "  --target T           with --emit, for a GPU that need not be present, such as sm_90 or gfx1030\n" OUTPUT_OPTIONS_HELP
        INPUT_OPTIONS_HELP
    "\nA FILE of - is standard input or output, and FILE:NAME is one array of an archive. The formats are:\n" FORMAT_LINES,
    run};
