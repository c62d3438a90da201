/* The steps that concern the host: the cache, the C compiler and the optional libraries. */
#include "doctor/steps.h"

#include "base/error.h"
#include "base/files.h"
#include "base/settings.h"
#include "device/disk_cache.h"

#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* ---- The cache ---- */

/* Only a write shows a full disk or a spent quota. It is discarded, and a missing folder is not made. */
static kiln_status try_writing(examination *exam, const char *folder) {
    while (access(folder, F_OK) != 0 && *folder && strcmp(folder, ".") != 0)
        folder = folder_of(exam->memory, folder);
    static const char block[4096] = "";
    replacement file;
    TRY(begin_replacement(&file, SAY("%s/kiln-doctor", folder), S_IRUSR | S_IWUSR));
    kiln_status status = write_replacement(&file, block, sizeof block);
    if (status == KILN_OK && fdatasync(file.descriptor) != 0) status = fail_on_file("write", file.path);
    end_replacement(&file, KILN_ERROR_FILE, false);
    return status;
}

kiln_status check_cache(examination *exam, const char *subject) {
    cache_report cache;
    bool is_usable = describe_cache(&cache) == KILN_OK && try_writing(exam, cache.folder) == KILN_OK;
    add_fact(exam, &exam->trials, subject, is_usable ? SAY("%s can be written", cache.folder) : "FAILED");
    if (!is_usable)
        add_finding(exam, (finding){"cache-unusable", SEVERITY_WARNING,
                                    "compiled kernels cannot be kept, so each process compiles them again",
                                    SAY("%s", kiln_last_error()->cause),
                                    "Choose a folder that has room and that only you can write: export "
                                    "KILN_CACHE_DIR=$(mktemp -d)"});
    return KILN_OK;
}

/* ---- The C compiler ---- */

/* The command may have options of its own, so a shell reads it. Gives the exit status, or -1. */
static int compile_sample(examination *exam, const char *compiler) {
    char *command =
        SAY("exec >/dev/null 2>&1; echo 'int one = 1;' | %s -shared -fPIC -x c - -o /dev/null", compiler);
    pid_t shell;
    int status;
    if (posix_spawn(&shell, "/bin/sh", NULL, NULL, (char *[]){"sh", "-c", command, NULL}, environ) != 0 ||
        waitpid(shell, &status, 0) != shell)
        return -1;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

kiln_status check_host_compiler(examination *exam, const char *subject) {
    enum { NOT_FOUND = 127 };
    const char *compiler = setting("KILN_CC");
    if (!compiler) compiler = "cc";
    int status = compile_sample(exam, compiler);
    add_fact(exam, &exam->trials, subject, status == 0 ? SAY("%s works", compiler) : "FAILED");
    if (status != 0)
        add_finding(
            exam,
            (finding){
                "no-host-compiler", SEVERITY_WARNING,
                "there is no working C compiler; GPUs need none, and the cpu device interprets kernels",
                status == NOT_FOUND ? SAY("%s was not found", compiler)
                                    : SAY("%s -shared -fPIC ended with status %d", compiler, status),
                "Install one, with sudo apt install gcc or sudo dnf install gcc, or name it in KILN_CC."});
    return KILN_OK;
}

/* ---- Optional libraries ---- */

static const char *join(examination *exam, const string_list *strings, const char *separator) {
    const char *joined = "";
    for (int i = 0; i < strings->count; i++)
        joined = SAY("%s%s%s", joined, i ? separator : "", strings->items[i]);
    return joined;
}

static void add_once(examination *exam, string_list *list, const char *string) {
    for (int i = 0; i < list->count; i++)
        if (!strcmp(list->items[i], string)) return;
    ARENA_PUSH(exam->memory, list, string);
}

/* The libraries that share a finding. */
typedef struct {
    const char *id;
    severity severity;
    const char *state;
    string_list names, evidence, remedies;
} library_group;

/* A bad copy that a variable or a setting points to is one that other programs meet too. One that only Kiln's
 * own search turned up is no worse than none. */
static severity severity_of(const component_search *search) {
    for (int i = 0; i < search->candidates.count; i++) {
        const component_candidate *each = &search->candidates.items[i];
        if (each->id && setting(each->file.origin)) return SEVERITY_WARNING;
    }
    return SEVERITY_NOTE;
}

static void add_to_group(examination *exam, library_group *group, const char *name,
                         const component_search *search) {
    add_once(exam, &group->names, name);
    add_once(exam, &group->remedies, SAY("%s: %s", name, search->remedy));
    bool is_plainly_absent = !search->candidates.count && !search->pin;
    add_once(exam, &group->evidence,
             is_plainly_absent ? SAY("Kiln looked in %s", join(exam, &search->places, ", ")) : search->cause);
}

void check_optional_libraries(examination *exam, const machine_fit *fit, bool has_cuda) {
    library_group groups[] = {
        {"wrong-elf-class", SEVERITY_WARNING, .state = "built for another kind of program"},
        {"library-mismatch", SEVERITY_WARNING, .state = "unfit for this machine"},
        {"library-missing", SEVERITY_NOTE, .state = "absent"},
        {"wrong-elf-class", SEVERITY_NOTE, .state = "built for another kind of program"},
        {"library-mismatch", SEVERITY_NOTE, .state = "unfit for this machine"}};
    for (component each = 0; each < COMPONENT_COUNT; each++) {
        component_family family = component_rows[each].family;
        if (family == FAMILY_ROCM || (family != FAMILY_HOST && !has_cuda)) continue;
        component_search search;
        search_for_component(exam->memory, each, fit, &search);
        for (size_t i = 0; i < COUNT_OF(groups) && !search.chosen; i++)
            if (!strcmp(groups[i].id, search.id) && groups[i].severity == severity_of(&search))
                add_to_group(exam, &groups[i], component_rows[each].name, &search);
    }
    for (const library_group *group = groups; group < groups + COUNT_OF(groups); group++)
        if (group->names.count)
            add_finding(
                exam,
                (finding){group->id, group->severity,
                          SAY("these optional libraries are %s, which matters only to what needs them: %s",
                              group->state, join(exam, &group->names, ", ")),
                          join(exam, &group->evidence, "\n"), join(exam, &group->remedies, "\n")});
}
