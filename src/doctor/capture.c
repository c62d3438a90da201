/* Saving a machine's facts for a bug report. Only what diagnosis reads is saved, each file cut down to the
 * part that it reads, and names are taken out of what is left. */
#include "doctor/steps.h"

#include "base/error.h"
#include "base/files.h"
#include "base/folders.h"
#include "base/letters.h"
#include "device/cuda/diagnosis.h"
#include "device/hip/diagnosis.h"

#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    examination *exam;
    const char *folder;
    fact_list secrets; /* Each name, and what stands for it. */
} capture;

/* ---- Names ---- */

static void add_secret(capture *c, const char *name, const char *stand_in) {
    if (name && *name && strcmp(name, "/") != 0)
        add_fact(c->exam, &c->secrets, arena_format(c->exam->memory, "%s", name), stand_in);
}

/* The longer come first, as each may hold a shorter. */
static void list_secrets(capture *c) {
    const struct passwd *account = getpwuid(getuid());
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    add_secret(c, getenv("HOME"), "~");
    add_secret(c, host, "HOST");
    host[strcspn(host, ".")] = '\0';
    add_secret(c, host, "HOST");
    add_secret(c, getenv("HOSTNAME"), "HOST");
    add_secret(c, account ? account->pw_name : NULL, "USER");
    add_secret(c, getenv("USER"), "USER");
    add_secret(c, getenv("LOGNAME"), "USER");
    add_secret(c, getenv("SUDO_USER"), "USER");
}

static const char *replace_word(examination *exam, const char *string, const fact *secret) {
    size_t length = strlen(secret->label);
    for (const char *at = string; (at = strstr(at, secret->label)); at++) {
        if ((at > string && is_alphanumeric(at[-1])) || is_alphanumeric(at[length])) continue;
        int before = (int)(at - string);
        string = SAY("%.*s%s%s", before, string, secret->value, at + length);
        at = string + before + strlen(secret->value) - 1;
    }
    return string;
}

static const char *without_names(const capture *c, const char *string) {
    for (int i = 0; i < c->secrets.count; i++) string = replace_word(c->exam, string, &c->secrets.items[i]);
    return string;
}

/* ---- Files ---- */

static kiln_status create_folder(const char *folder) {
    return make_folders(folder, 0777) ? KILN_OK : fail_on_file("create", folder);
}

static kiln_status save_bytes(const capture *c, const char *path, const char *content, size_t length) {
    const char *whole = arena_format(c->exam->memory, "%s%s", c->folder, path);
    TRY(create_folder(folder_of(c->exam->memory, whole)));
    replacement file;
    TRY(begin_replacement(&file, whole, 0666));
    return end_replacement(&file, write_replacement(&file, content, length), false);
}

/* NULL content saves nothing. */
static kiln_status save(const capture *c, const char *path, const char *content) {
    return content ? save_bytes(c, path, content, strlen(content)) : KILN_OK;
}

/* Each of these gives the part of a file that is saved, or NULL. */
typedef const char *excerpt(examination *exam, const char *path);

static const char *all_of(examination *exam, const char *path) {
    return read_system_file(exam->memory, path);
}

static const char *existence(examination *exam, const char *path) {
    (void)exam, (void)path;
    return "";
}

/* The rest of the line may say who built the module, and where. */
static const char *module_release(examination *exam, const char *path) {
    release found = find_release(all_of(exam, path));
    return SAY("NVRM version: NVIDIA UNIX Kernel Module  %s\n", found.name);
}

static const char *gpu_modules(examination *exam, const char *path) {
    string_list lines = split_string(exam->memory, all_of(exam, path), "\n");
    const char *kept = "";
    for (int i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (starts_with(line, "nvidia") || starts_with(line, "nouveau") || starts_with(line, "vfio") ||
            starts_with(line, "amdgpu"))
            kept = SAY("%s%.*s 0 0 - Live 0x0\n", kept, (int)strcspn(line, " "), line);
    }
    return kept;
}

/* The rest includes a serial number. */
static const char *chip_properties(examination *exam, const char *path) {
    static const char *const wanted[] = {"cpu_cores_count ", "simd_count ",  "gfx_target_version ",
                                         "device_id ",       "location_id ", "domain ",
                                         "drm_render_minor "};
    string_list lines = split_string(exam->memory, all_of(exam, path), "\n");
    const char *kept = lines.count ? "" : NULL;
    for (int i = 0; i < lines.count; i++)
        for (size_t j = 0; j < COUNT_OF(wanted); j++)
            if (starts_with(lines.items[i], wanted[j])) kept = SAY("%s%s\n", kept, lines.items[i]);
    return kept;
}

static const char *runtime_name(examination *exam, const char *path) {
    (void)path;
    const char *runtime = container_runtime(exam->memory);
    return runtime ? SAY("0::/%s\n", runtime) : NULL;
}

static kiln_status save_files(const capture *c) {
    static const struct {
        const char *pattern;
        excerpt *part;
    } files[] = {{"/proc/driver/nvidia/version", module_release},
                 {"/sys/module/nvidia/version", all_of},
                 {KFD_NODES "/*/properties", chip_properties},
                 {"/proc/modules", gpu_modules},
                 {SUSPEND_COUNT, all_of},
                 {FIRST_PROCESS_GROUPS, runtime_name},
                 {CONTAINER_MARKERS, existence},
                 {SLURM_MARKERS, existence},
                 {"/dev/{dxg,nvidia-nvswitch*}", existence}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        string_list paths = list_system_files(c->exam->memory, files[i].pattern);
        for (int j = 0; j < paths.count; j++)
            TRY(save(c, paths.items[j], files[i].part(c->exam, paths.items[j])));
    }
    return KILN_OK;
}

static kiln_status save_hardware(const capture *c) {
    examination *exam = c->exam;
    machine_facts machine;
    gather_machine_facts(exam->memory, &machine);
    for (int i = 0; i < machine.pci.count; i++) {
        const pci_device *slot = &machine.pci.items[i];
        if (slot->vendor != PCI_VENDOR_NVIDIA && slot->vendor != PCI_VENDOR_AMD) continue;
        TRY(save(c, SAY("%s/vendor", slot->folder), SAY("0x%04lx\n", slot->vendor)));
        TRY(save(c, SAY("%s/class", slot->folder), SAY("0x%06lx\n", slot->class)));
        TRY(save(c, SAY("%s/device", slot->folder), all_of(exam, SAY("%s/device", slot->folder))));
        TRY(save(c, SAY("%s/uevent", slot->folder), slot->driver ? SAY("DRIVER=%s\n", slot->driver) : NULL));
    }
    if (!machine.has_secure_boot) return KILN_OK;
    static const char enabled[] = {6, 0, 0, 0, 1};
    return save_bytes(c, list_system_files(exam->memory, SECURE_BOOT).items[0], enabled, sizeof enabled);
}

/* It opens devices, so it may hang. */
static kiln_status save_nodes(examination *exam, const char *folder) {
    capture c = {exam, folder, {0}};
    list_secrets(&c);
    device_nodes nodes = probe_nodes(exam->memory, NVIDIA_NODES);
    hip_evidence amd;
    gather_hip_evidence(exam->memory, &amd);
    for (int i = 0; i < amd.nodes.count; i++) ARENA_PUSH(exam->memory, &nodes, amd.nodes.items[i]);
    for (int i = 0; i < nodes.count; i++) {
        device_node *node = &nodes.items[i];
        node->group = node->group_id ? without_names(&c, node->group) : "0";
        TRY(save(&c, node->path, SAY("%s\n", describe_node(exam->memory, node))));
    }
    return KILN_OK;
}

/* ---- The report ---- */

static fact_list facts_without_names(const capture *c, const fact_list *facts) {
    fact_list copy = {0};
    for (int i = 0; i < facts->count; i++)
        add_fact(c->exam, &copy, facts->items[i].label, without_names(c, facts->items[i].value));
    return copy;
}

static examination anonymous_copy(const capture *c) {
    const examination *exam = c->exam;
    examination copy = {.memory = exam->memory,
                        .facts = facts_without_names(c, &exam->facts),
                        .trials = facts_without_names(c, &exam->trials)};
    for (int i = 0; i < exam->findings.count; i++) {
        const finding *found = &exam->findings.items[i];
        add_finding(&copy, (finding){found->id, found->severity, without_names(c, found->cause),
                                     without_names(c, found->evidence), without_names(c, found->remedy)});
    }
    return copy;
}

static kiln_status save_report(const capture *c, const char *path,
                               void (*write)(text *, const examination *)) {
    examination anonymous = anonymous_copy(c);
    text report = {0};
    write(&report, &anonymous);
    kiln_status status = text_status(&report);
    const char *kept = arena_string(c->exam->memory, text_string(&report), report.length);
    free_text(&report);
    return status == KILN_OK ? save(c, path, kept) : status;
}

kiln_status prepare_capture(arena *memory, const char *folder) {
    TRY(create_folder(folder));
    if (access(arena_format(memory, "%s/", folder), W_OK) != 0) return fail_on_file("write to", folder);
    if (!list_files(memory, folder, "{*,.[!.]*}").count) return KILN_OK;
    return fail(KILN_ERROR_FILE, cause("%s is not empty", folder),
                "Name a new folder, so that nothing is overwritten.");
}

kiln_status capture_machine(examination *exam, const char *folder) {
    capture c = {exam, folder, {0}};
    list_secrets(&c);
    TRY(save_report(&c, "/report.txt", write_report));
    TRY(save_report(&c, CAPTURED_REPORT, write_json_report));
    TRY(save_files(&c));
    TRY(save_hardware(&c));
    mishap met;
    TRY(run_isolated(exam, save_nodes, folder, &met));
    if (!met.description) return KILN_OK;
    return fail(KILN_ERROR_DEVICE,
                cause("%s lacks the device nodes: the process that opened them %s", folder, met.description),
                "Send the rest, and say so.");
}
