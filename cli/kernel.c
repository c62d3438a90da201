/* kiln kernel: a kernel's code, or what it takes of the device. */
#include "command.h"

#include <inttypes.h>
#include <kiln.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEFINITIONS = 64, LARGE_EXTENT = 4096 };

typedef struct {
    const char *file, *name, *form, *target, *device, *group, *rank, *registers;
    bool unchecked, fast_math, line_info;
    kiln_definition definitions[MOST_DEFINITIONS];
    kiln_module_options options;
    kiln_grid grid;
    kiln_code_kind kind;
} request;

/* Up to `most` positive numbers, such as 16x16. Gives their count, or 0. */
static int read_numbers(const char *word, int most, int64_t *numbers) {
    char *end = NULL;
    for (int count = 0; count < most; word = end + 1) {
        numbers[count] = strtol(word, &end, 10);
        if (numbers[count] <= 0 || numbers[count] > INT32_MAX || (*end && *end != 'x')) return 0;
        count++;
        if (!*end) return count;
    }
    return 0;
}

static exit_status read_definitions(request *asked, char **words) {
    for (size_t *count = &asked->options.definition_count; *words; words++) {
        char *equals = strchr(*words, '=');
        if (!equals) return report_misuse(&kernel_command, "'%s' is not NAME=TEXT.", *words);
        if (*count == MOST_DEFINITIONS)
            return report_misuse(&kernel_command, "there are more than %d definitions.", MOST_DEFINITIONS);
        *equals = '\0';
        asked->definitions[(*count)++] = (kiln_definition){*words, equals + 1};
    }
    return EXIT_DONE;
}

static exit_status read_grid(request *asked) {
    kiln_grid *grid = &asked->grid;
    *grid = (kiln_grid){.rank = 1, .extents = {LARGE_EXTENT, LARGE_EXTENT, LARGE_EXTENT}};
    if (asked->group && !(grid->rank = grid->group_rank = read_numbers(asked->group, 3, grid->group)))
        return report_misuse(&kernel_command, "--group takes one to three extents, such as 16x16, not '%s'.",
                             asked->group);
    if (asked->rank && !read_numbers(asked->rank, 1, &grid->rank))
        return report_misuse(&kernel_command, "--dimensions takes 1, 2 or 3, not '%s'.", asked->rank);
    return EXIT_DONE;
}

static exit_status read_settings(request *asked) {
    static const char *const forms[] = {[KILN_CODE_IR] = "ir",
                                        [KILN_CODE_PTX] = "ptx",
                                        [KILN_CODE_SASS] = "sass",
                                        [KILN_CODE_HIP] = "hip",
                                        [KILN_CODE_C] = "c"};
    while (asked->form && strcmp(asked->form, forms[asked->kind]) != 0)
        if (++asked->kind == COUNT_OF(forms))
            return report_misuse(&kernel_command, "--emit takes ir, ptx, sass, hip or c, not '%s'.",
                                 asked->form);
    if (asked->target && !asked->form)
        return report_misuse(&kernel_command, "--target needs --emit: only a device can count resources.");
    int64_t registers = 0;
    if (asked->registers && !read_numbers(asked->registers, 1, &registers))
        return report_misuse(&kernel_command, "--max-registers takes a positive number, not '%s'.",
                             asked->registers);
    asked->options = (kiln_module_options){.size = sizeof asked->options,
                                           .definitions = asked->definitions,
                                           .unchecked = asked->unchecked,
                                           .fast_math = asked->fast_math,
                                           .max_registers = (int32_t)registers,
                                           .line_info = asked->line_info};
    return EXIT_DONE;
}

static kiln_status print_resources(const request *asked, kiln_module *module) {
    kiln_resources used;
    TRY(kiln_kernel_resources(module, asked->name, asked->grid, &used));
    printf("device           %s\ngroup size       %" PRId64 "\nshared bytes     %" PRId64 "\n",
           kiln_current_device(), used.group_size, used.shared_bytes);
    if (used.registers)
        printf("registers        %" PRId64 "\nprivate bytes    %" PRId64 "\nresident groups  %" PRId64
               "\noccupancy        %.0f%%\n",
               used.registers, used.private_bytes, used.resident_groups, 100 * used.occupancy);
    return KILN_OK;
}

static kiln_status show(const request *asked) {
    kiln_module *module;
    char *code;
    TRY(kiln_module_from_file(asked->file, &asked->options, &module));
    if (asked->device) TRY(kiln_set_device(asked->device));
    if (!asked->form) return print_resources(asked, module);
    TRY(kiln_kernel_code(module, asked->name, asked->grid, asked->kind, asked->target, &code));
    fputs(code, stdout);
    free(code);
    return KILN_OK;
}

static exit_status run(char **words) {
    request asked = {0};
    const option options[] = {
        {"--emit", .value = &asked.form},          {"--target", .value = &asked.target},
        {"--device", .value = &asked.device},      {"--group", .value = &asked.group},
        {"--dimensions", .value = &asked.rank},    {"--max-registers", .value = &asked.registers},
        {"--unchecked", .flag = &asked.unchecked}, {"--fast-math", .flag = &asked.fast_math},
        {"--line-info", .flag = &asked.line_info}, {0}};
    if (!read_options(&kernel_command, words, options, true)) return EXIT_MISUSED;
    if (!words[0] || !words[1]) return report_misuse(&kernel_command, "name a file and a kernel in it.");
    asked.file = words[0];
    asked.name = words[1];
    if (read_settings(&asked) || read_grid(&asked) || read_definitions(&asked, words + 2))
        return EXIT_MISUSED;
    return report(show(&asked));
}

const subcommand kernel_command = {
    "kernel", "kiln kernel FILE KERNEL [NAME=TEXT]... [OPTION]...",
    "Shows the registers, shared memory and occupancy of a kernel in a file of kernel C, or its code.",
    "\n"
    "  --emit FORM          show its code: ir, ptx, hip, c, or sass, which needs nvdisasm\n"
    "  --target T           with --emit, for a GPU that need not be present, such as sm_90 or gfx1030\n"
    "  --device D           for this device, instead of the best one\n"
    "  --group AxBxC        for groups of this shape\n"
    "  --dimensions N       without --group, for a grid of N dimensions instead of 1\n"
    "  --unchecked, --fast-math, --line-info, --max-registers N\n"
    "                       compile it so\n"
    "\nNAME=TEXT defines a macro.\n",
    run};
