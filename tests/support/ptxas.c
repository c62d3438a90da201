#include "support/ptxas.h"

#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HIGHEST_TIER = 90 };

static target_description running_on;

static bool run_to_success(char *const *arguments, int output) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    pid_t child;
    int status = -1;
    if (posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ) == 0)
        waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    return status == 0;
}

static bool run_assembler(const char *program, const char *ptx, const target_description *target,
                          text *messages) {
    FILE *input = tmpfile(), *cubin = tmpfile(), *output = tmpfile();
    bool assembled = input && cubin && output && fputs(ptx, input) >= 0 && fflush(input) == 0;
    if (assembled) {
        char input_path[32], cubin_path[32], said[4096];
        snprintf(input_path, sizeof input_path, "/proc/self/fd/%d", fileno(input));
        snprintf(cubin_path, sizeof cubin_path, "/proc/self/fd/%d", fileno(cubin));
        const char *arguments[] = {program, "--warning-as-error", "-arch",    target->name,
                                   "-o",    cubin_path,           input_path, NULL};
        assembled = run_to_success((char *const *)arguments, fileno(output));
        rewind(output);
        append_bytes(messages, said, fread(said, 1, sizeof said, output));
    }
    if (input) (void)fclose(input);
    if (cubin) (void)fclose(cubin);
    if (output) (void)fclose(output);
    return assembled;
}

/* The first that assembles an empty module for the tier; empty if none does. */
static const char *find_assembler(const target_description *target) {
    static struct {
        bool searched;
        char program[PATH_MAX];
    } by_tier[HIGHEST_TIER / 10 + 1];
    char *found = by_tier[target->tier / 10].program;
    if (by_tier[target->tier / 10].searched) return found;
    by_tier[target->tier / 10].searched = true;
    const char *listed = getenv("KILN_PTXAS");
    char programs[PATH_MAX], empty[128], *rest;
    snprintf(programs, sizeof programs, "%s", listed && *listed ? listed : "ptxas");
    snprintf(empty, sizeof empty, ".version %s\n.target %s\n.address_size 64\n", ptx_version(target),
             target->name);
    text ignored = {0};
    for (char *program = strtok_r(programs, ":", &rest); program && !*found;
         program = strtok_r(NULL, ":", &rest))
        if (run_assembler(program, empty, target, &ignored)) snprintf(found, PATH_MAX, "%s", program);
    free_text(&ignored);
    return found;
}

bool assemble_ptx(const char *ptx, const target_description *target, text *messages) {
    const char *program = find_assembler(target);
    if (!*program) append(messages, "no ptxas assembles for %s", target->name);
    return *program && run_assembler(program, ptx, target, messages);
}

const target_description *test_tier(void) { return &running_on; }

static void skip_tier(void) {
    SKIP("no ptxas in KILN_PTXAS, or else on PATH, assembles for this tier (CUDA 12's does them all)");
}

void run_on_every_tier(const test_case *test) {
    test_case skipped = {test->name, skip_tier, NULL, NULL};
    for (int below = HIGHEST_TIER; choose_ptx_target(below, INT_MAX, &running_on);
         below = running_on.tier - 1)
        run_labelled(*find_assembler(&running_on) ? test : &skipped, running_on.name);
}

/* Each kernel of the text starts a module of its own. */
void expect_to_assemble(kiln_array *result) {
    char *ptx;
    EXPECT_OK(kiln_explain(1, &result, "ptx", test_tier()->name, &ptx));
    text messages = {0};
    bool assembles = true;
    for (char *module = strstr(ptx, ".version"), *next; module && assembles; module = next) {
        if ((next = strstr(module + 1, "\n.version"))) *next++ = 0;
        assembles = assemble_ptx(module, test_tier(), &messages);
    }
    if (!assembles || !strstr(ptx, ".entry"))
        report_failure(__FILE__, __LINE__, "%s", text_string(&messages));
    free_text(&messages);
    free(ptx);
}
