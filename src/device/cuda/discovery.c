#include "device/cuda/discovery.h"

#include "base/loader_path.h"
#include "base/settings.h"
#include "device/cuda/driver_files.h"
#include "device/cuda/nvml.h"

#include <string.h>

#define JIT_COMPILER "libnvidia-ptxjitcompiler.so.1"

/* Release 580 is the last that drives cards below capability 7.5. */
enum { LAST_RELEASE_FOR_OLD_CARDS = 589, LEAST_NEW_CAPABILITY = 75 };

/* ---- Gathering ---- */

static void add_candidate(arena *memory, driver_discovery *found, const library_file *file) {
    static const driver_verdict verdicts[] = {[FILE_LOADABLE] = DRIVER_FIT,
                                              [FILE_STUB] = DRIVER_STUB,
                                              [FILE_WRONG_ELF_CLASS] = DRIVER_WRONG_ELF_CLASS,
                                              [FILE_BROKEN] = DRIVER_BROKEN};
    for (int i = 0; i < found->candidates.count; i++)
        if (!strcmp(found->candidates.items[i].file.real_path, file->real_path)) return;
    ARENA_PUSH(memory, &found->candidates,
               ((driver_candidate){*file, verdicts[file->kind], file->problem, false}));
}

static void add_pinned(arena *memory, driver_discovery *found) {
    const char *pin = found->pin, *origin = "KILN_CUDA_DRIVER";
    if (!strchr(pin, '/')) {
        library_files named = list_driver_files(memory, pin);
        pin = named.count ? named.items[0].path : arena_format(memory, "./%s", pin);
    }
    library_file file = {pin, pin, origin, FILE_BROKEN, .problem = "does not exist"};
    inspect_driver_file(memory, pin, origin, &file);
    add_candidate(memory, found, &file);
}

static bool add_loaded(arena *memory, driver_discovery *found) {
    string_list loaded = list_loaded_libraries(memory);
    for (int i = 0; i < loaded.count; i++) {
        const char *path = loaded.items[i], *origin = "already loaded";
        if (!starts_with(file_name_of(path), "libcuda.so")) continue;
        /* It is usable even if an upgrade has since removed its file. */
        library_file file;
        if (!inspect_driver_file(memory, path, origin, &file) || file.kind == FILE_BROKEN)
            file = (library_file){.path = path, .real_path = path, .origin = origin, .elf_bits = 64};
        add_candidate(memory, found, &file);
        return true;
    }
    return false;
}

/* ---- Judging ---- */

static void object(driver_candidate *candidate, driver_verdict verdict, const char *objection) {
    candidate->verdict = verdict;
    candidate->objection = objection;
    candidate->is_proven = false;
}

static bool is_from_windows(const driver_candidate *candidate) {
    return strstr(candidate->file.real_path, "/wsl/");
}

/* In a container on WSL, Windows' library is mounted in an ordinary folder, but has no release in its name.
 */
static void judge_for_wsl(driver_discovery *found) {
    bool has_windows_copy = false;
    for (int i = 0; i < found->candidates.count; i++)
        has_windows_copy |= is_from_windows(&found->candidates.items[i]);
    for (int i = 0; i < found->candidates.count; i++) {
        driver_candidate *candidate = &found->candidates.items[i];
        if (candidate->verdict != DRIVER_FIT) continue;
        if (is_from_windows(candidate))
            candidate->is_proven = true;
        else if (has_windows_copy || candidate->file.release.count)
            object(candidate, DRIVER_NOT_FOR_WSL, "is Linux's driver, which cannot reach a GPU under WSL");
    }
}

static void judge_against_cards(arena *memory, const release *module, const nvml_report *nvml,
                                driver_candidate *newer) {
    newer->is_proven = nvml->cards.count > 0;
    for (int i = 0; i < nvml->cards.count; i++) {
        const nvml_card *card = &nvml->cards.items[i];
        bool is_consumer = strstr(card->name, "GeForce") || strstr(card->name, "TITAN");
        bool is_old = card->capability < LEAST_NEW_CAPABILITY;
        if (is_old) newer->is_proven = false;
        bool is_dropped =
            is_old && card->capability > 0 && newer->file.release.parts[0] > LAST_RELEASE_FOR_OLD_CARDS;
        if (!is_consumer && !is_dropped) continue;
        object(newer, DRIVER_UNSUPPORTED_CARD,
               arena_format(memory, "is release %s, newer than the kernel module's %s, and %s the %s",
                            newer->file.release.name, module->name,
                            is_consumer ? "forward compatibility is not offered on" : "no longer supports",
                            card->name));
        return;
    }
}

static int count_fit(const driver_discovery *found, const driver_candidate *from) {
    int count = 0;
    for (int i = (int)(from - found->candidates.items); i < found->candidates.count; i++)
        count += found->candidates.items[i].verdict == DRIVER_FIT;
    return count;
}

static void judge_releases(arena *memory, driver_discovery *found) {
    nvml_report nvml = {0};
    bool has_asked = !found->module.count && count_fit(found, found->candidates.items) > 1;
    if (has_asked) {
        query_nvml(memory, &nvml);
        found->module = nvml.driver;
    }
    bool is_open = true;
    for (int i = 0; found->module.count && i < found->candidates.count; i++) {
        driver_candidate *candidate = &found->candidates.items[i];
        if (candidate->verdict != DRIVER_FIT || !candidate->file.release.count) continue;
        int order = compare_releases(&candidate->file.release, &found->module);
        candidate->is_proven = order == 0;
        if (order < 0)
            object(candidate, DRIVER_TOO_OLD,
                   arena_format(memory, "is release %s, older than the kernel module's %s",
                                candidate->file.release.name, found->module.name));
        if (order > 0 && is_open) {
            if (!has_asked) query_nvml(memory, &nvml);
            has_asked = true;
            judge_against_cards(memory, &found->module, &nvml, candidate);
        }
        if (candidate->is_proven) is_open = false;
    }
}

/* ---- Choosing ---- */

static bool is_settled(const driver_discovery *found) { return found->pin || found->was_loaded; }

static driver_candidate *first_fit(const driver_discovery *found) {
    for (int i = 0; i < found->candidates.count; i++)
        if (found->candidates.items[i].verdict == DRIVER_FIT) return &found->candidates.items[i];
    return NULL;
}

static driver_candidate *first_of_kind(const driver_discovery *found, file_kind kind) {
    for (int i = 0; i < found->candidates.count; i++)
        if (found->candidates.items[i].file.kind == kind) return &found->candidates.items[i];
    return NULL;
}

static driver_candidate *choose(const driver_discovery *found) {
    if (is_settled(found)) return found->candidates.items;
    driver_candidate *chosen = first_fit(found);
    if (!chosen) chosen = first_of_kind(found, FILE_LOADABLE);
    return chosen ? chosen : first_of_kind(found, FILE_STUB);
}

void discover_driver(arena *memory, driver_discovery *found) {
    *found = (driver_discovery){.module = read_module_release(memory), .pin = setting("KILN_CUDA_DRIVER")};
    found->is_wsl = !found->module.count && system_file_exists("/dev/dxg");
    if (found->pin) add_pinned(memory, found);
    found->was_loaded = add_loaded(memory, found) && !found->pin;
    library_files files = list_driver_files(memory, "libcuda.so.1");
    for (int i = 0; i < files.count; i++) add_candidate(memory, found, &files.items[i]);
    if (!found->candidates.count) return;
    if (found->is_wsl)
        judge_for_wsl(found);
    else
        judge_releases(memory, found);
    found->chosen = choose(found);
}

bool has_spare_driver(const driver_discovery *found) {
    return found->chosen && !is_settled(found) && count_fit(found, found->chosen + 1) > 0;
}

bool reject_driver(driver_discovery *found, driver_verdict verdict, const char *objection) {
    if (found->chosen->verdict == DRIVER_FIT) object(found->chosen, verdict, objection);
    if (!has_spare_driver(found)) return false;
    found->chosen = first_fit(found);
    return true;
}

/* ---- Companions ---- */

static bool find_beside(arena *memory, const driver_candidate *driver, const char *name,
                        library_file *found) {
    const char *path = arena_format(memory, "%s/%s", folder_of(memory, driver->file.real_path), name);
    return inspect_driver_file(memory, path, "beside libcuda", found) && found->kind == FILE_LOADABLE;
}

static bool find_by_loader(arena *memory, const char *name, library_file *found) {
    search_folders folders = list_loader_folders(memory, "", name);
    for (int i = 0; i < folders.count; i++) {
        const char *path = arena_format(memory, "%s/%s", folders.items[i].path, name);
        if (inspect_driver_file(memory, path, folders.items[i].origin, found) &&
            found->kind != FILE_WRONG_ELF_CLASS)
            return true;
    }
    return false;
}

bool find_jit_compiler(arena *memory, const driver_candidate *driver, library_file *found) {
    return find_beside(memory, driver, JIT_COMPILER, found) || find_by_loader(memory, JIT_COMPILER, found);
}

string_list list_hidden_companions(arena *memory, const driver_discovery *found) {
    const char *number = found->chosen->file.release.name;
    const char *names[] = {arena_format(memory, "libnvidia-fatbinaryloader.so.%s", number),
                           arena_format(memory, "libnvidia-gpucomp.so.%s", number), JIT_COMPILER};
    string_list hidden = {0};
    for (size_t i = 0; i < COUNT_OF(names) && !found->was_loaded; i++) {
        library_file own, loaders;
        if (!find_beside(memory, found->chosen, names[i], &own)) continue;
        if (!find_by_loader(memory, names[i], &loaders) || strcmp(own.real_path, loaders.real_path) != 0)
            ARENA_PUSH(memory, &hidden, own.path);
    }
    return hidden;
}
