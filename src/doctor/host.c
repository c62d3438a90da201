/* The steps that concern the host: the cache, the C compiler and the optional libraries. */
#include "doctor/steps.h"

#include "base/error.h"
#include "base/files.h"
#include "base/settings.h"
#include "device/cpu/compiler.h"
#include "device/cpu/native.h"
#include "device/cpu/tiers.h"
#include "device/disk_cache.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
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

kiln_status check_host_compiler(examination *exam, const char *subject) {
    native_policy policy;
    if (read_native_setting(&policy) == KILN_OK && policy == NATIVE_NEVER) {
        add_fact(exam, &exam->trials, subject, "not used, since KILN_NATIVE is never");
        return KILN_OK;
    }
    host_compiler compiler;
    bool works = find_host_compiler(exam->memory, &compiler) == KILN_OK && try_host_compiler() == KILN_OK;
    add_fact(exam, &exam->trials, subject, works ? SAY("%s works", compiler.command) : "FAILED");
    if (!works)
        add_finding(exam,
                    (finding){"no-host-compiler", SEVERITY_WARNING,
                              "the cpu device cannot make native code, so it interprets kernels; GPUs "
                              "need no C compiler",
                              SAY("%s", kiln_last_error()->cause), SAY("%s", kiln_last_error()->remedy)});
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
    if (!strcmp(search->id, "gfx-unsupported")) return SEVERITY_WARNING;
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

void check_optional_libraries(examination *exam, const machine_fit *fit, unsigned families) {
    library_group groups[] = {
        {"wrong-elf-class", SEVERITY_WARNING, .state = "built for another kind of program"},
        {"library-mismatch", SEVERITY_WARNING, .state = "unfit for this machine"},
        {"gfx-unsupported", SEVERITY_WARNING, .state = "without code for this GPU's chip"},
        {"library-missing", SEVERITY_NOTE, .state = "absent"},
        {"wrong-elf-class", SEVERITY_NOTE, .state = "built for another kind of program"},
        {"library-mismatch", SEVERITY_NOTE, .state = "unfit for this machine"}};
    for (component each = 0; each < COMPONENT_COUNT; each++) {
        /* The back end reports on its own two, and before ROCm 5.3 the second is part of the first. */
        if (!(families >> component_rows[each].family & 1) || each == COMPONENT_HIP ||
            each == COMPONENT_HIPRTC)
            continue;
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
