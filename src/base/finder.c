#include "base/finder.h"

#include "base/error.h"
#include "base/installations.h"
#include "base/letters.h"
#include "base/loader_path.h"
#include "base/log.h"
#include "base/settings.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MISMATCH "library-mismatch"

/* CUDA 13 has no code for a card below capability 7.5. */
enum { FIRST_CUDA_WITHOUT_OLD_CARDS = 13, LEAST_NEW_CAPABILITY = 75 };
/* Before CUDA 11, the products of cuBLAS and cuSPARSE have the same names, and read their arguments
 * otherwise. */
enum { FIRST_CUDA_WITH_KNOWN_PRODUCTS = 11 };
/* The first CUDA whose libraries link nvJitLink, and the first whose wheels have no version in their names.
 */
enum { FIRST_CUDA_WITH_JIT_LINK = 12, FIRST_CUDA_WITH_JOINT_WHEELS = 13 };

typedef struct {
    arena *memory;
    const component_row *row;
    const machine_fit *fit;
    release pinned; /* KILN_CUDA_VERSION */
    string_list loaded;
    component_search *search;
} inquiry;

static bool is_cuda_library(const component_row *row) {
    return row->family == FAMILY_CUDA || row->family == FAMILY_CUDA_ADD_ON;
}

/* ---- The files of one installation ---- */

static bool inspect_component(arena *memory, const installation *place, const component_row *row,
                              const char *path, library_file *file) {
    if (!inspect_library(memory, path, place->origin, file)) return false;
    file->release = component_release(memory, place, row, file);
    if (row->family != FAMILY_CUDA_TOOL || file->kind == FILE_WRONG_ELF_CLASS) return true;
    /* A tool may be a script. */
    bool runs = access(path, X_OK) == 0;
    file->kind = runs ? FILE_LOADABLE : FILE_BROKEN;
    file->problem = runs ? NULL : "is not executable";
    return true;
}

static library_files list_component_files(arena *memory, const installation *place,
                                          const component_row *row) {
    const char *pattern =
        row->family == FAMILY_CUDA_TOOL ? row->file : arena_format(memory, "%s.so{,.[0-9]*}", row->file);
    library_files files = {0};
    for (int i = 0; i < place->folders.count; i++) {
        string_list paths = newest_first(list_files(memory, place->folders.items[i], pattern));
        library_file file;
        for (int j = 0; j < paths.count; j++)
            if (inspect_component(memory, place, row, paths.items[j], &file))
                ARENA_PUSH(memory, &files, file);
    }
    return files;
}

/* ---- Objections. Each completes "the file ...", or is NULL. ---- */

static const char *object_to_pin(const inquiry *q, const release *toolkit) {
    if (!q->pinned.count) return NULL;
    /* An add-on serves every minor version, and often does not say which major one it was built for. */
    if (q->row->family == FAMILY_CUDA_ADD_ON && (!toolkit->count || toolkit->parts[0] == q->pinned.parts[0]))
        return NULL;
    if (compare_releases(toolkit, &q->pinned) != 0)
        return arena_format(q->memory, "is of CUDA %s", toolkit->name);
    if (toolkit->count >= smaller(q->pinned.count, 2)) return NULL;
    return arena_format(q->memory, "cannot be told to be of CUDA %s", q->pinned.name);
}

static const char *object_for_machine(const inquiry *q, const release *toolkit) {
    static const struct {
        int capability;
        const char *first_toolkit;
    } generations[] = {{100, "12.8"}, {90, "11.8"}, {80, "11.0"}};
    int driver = q->fit->cuda_version, card = q->fit->capability;
    if (!is_cuda_library(q->row) || !toolkit->count) return NULL;
    /* Within a major version, newer libraries run on an older driver. */
    if (driver && toolkit->parts[0] > driver / 1000)
        return arena_format(q->memory, "is of CUDA %s, and the driver provides only %d.%d", toolkit->name,
                            driver / 1000, driver % 1000 / 10);
    if (toolkit->parts[0] < FIRST_CUDA_WITH_KNOWN_PRODUCTS &&
        (NEEDS(CUBLAS) | NEEDS(CUSPARSE)) >> (q->row - component_rows) & 1)
        return arena_format(q->memory, "is of CUDA %s, and Kiln needs %d or later", toolkit->name,
                            FIRST_CUDA_WITH_KNOWN_PRODUCTS);
    if (card && card < LEAST_NEW_CAPABILITY && toolkit->parts[0] >= FIRST_CUDA_WITHOUT_OLD_CARDS)
        return arena_format(q->memory, "is of CUDA %s, which no longer supports a card of capability %d.%d",
                            toolkit->name, card / 10, card % 10);
    for (size_t i = 0; i < COUNT_OF(generations); i++) {
        release first = parse_release(generations[i].first_toolkit);
        if (card >= generations[i].capability && compare_releases(toolkit, &first) < 0)
            return arena_format(q->memory, "is of CUDA %s, and a card of capability %d.%d needs %s or later",
                                toolkit->name, card / 10, card % 10, first.name);
    }
    return NULL;
}

/* rocBLAS aborts the process when it finds no Tensile file for the chip, and the solvers and hipBLAS call it.
 */
static const char *object_to_chip(const inquiry *q, const library_file *file) {
    uint64_t on_rocblas = NEEDS(ROCBLAS) | NEEDS(HIPBLAS) | NEEDS(ROCSOLVER) | NEEDS(HIPSOLVER);
    const char *chip = q->fit->chip, *folder = folder_of(q->memory, file->real_path);
    if (!chip || !(on_rocblas >> (q->row - component_rows) & 1) ||
        !list_files(q->memory, folder, "librocblas.so*").count)
        return NULL;
    const char *own = setting("ROCBLAS_TENSILE_LIBPATH");
    const char *pattern = arena_format(q->memory, "%s{,%s/}*%s[._-]*",
                                       own ? "" : "{,../}{rocblas,rocblas/*,.}/library/", chip, chip);
    if (list_files(q->memory, own ? own : folder, pattern).count) return NULL;
    return arena_format(q->memory,
                        "needs rocBLAS's kernels for %s, and %s%s has no Tensile file for that chip", chip,
                        own ? own : folder, own ? "" : "/rocblas");
}

/* The loader gives every later user of a library the copy that is already there. */
static const char *object_to_loaded(const inquiry *q, const component_row *row, const library_file *file,
                                    const release *toolkit) {
    for (int i = 0; i < q->loaded.count; i++) {
        const char *path = q->loaded.items[i];
        const component_row *other = component_of_file(path);
        library_file loaded;
        if (!other || !inspect_library(q->memory, path, "", &loaded)) continue;
        bool is_other_copy = other == row && strcmp(loaded.real_path, file->real_path) != 0;
        bool is_other_major = is_cuda_library(row) && is_numbered_as_toolkit(other) && toolkit->count &&
                              loaded.release.count && loaded.release.parts[0] != toolkit->parts[0];
        if (is_other_copy || is_other_major)
            return arena_format(q->memory, "cannot be used with %s, which this process has already loaded",
                                path);
    }
    return NULL;
}

static bool goes_with(const component_row *row, const component_candidate *user,
                      const component_row *needed_row, const library_file *needed) {
    if (needed->kind != FILE_LOADABLE) return false;
    if (!strcmp(row->package, needed_row->package))
        return compare_releases(&user->file.release, &needed->release) == 0;
    return !is_numbered_as_toolkit(needed_row) || !user->toolkit.count || !needed->release.count ||
           needed->release.parts[0] == user->toolkit.parts[0];
}

/* Also lists what it needs, in the order of loading. */
static const char *object_to_needs(const inquiry *q, const installation *place,
                                   const component_candidate *user) {
    q->search->needed.count = 0;
    for (int id = 0; id < COMPONENT_COUNT; id++) {
        if (!(q->row->needs >> id & 1)) continue;
        if (id == COMPONENT_NVJITLINK && user->toolkit.parts[0] < FIRST_CUDA_WITH_JIT_LINK) continue;
        const component_row *row = &component_rows[id];
        library_files files = list_component_files(q->memory, place, row);
        int at = 0;
        while (at < files.count && !goes_with(q->row, user, row, &files.items[at])) at++;
        if (at == files.count)
            return arena_format(
                q->memory, "has no %s of its own release in %s, and one from elsewhere may lack its symbols",
                row->name, place->root);
        const char *objection = object_to_loaded(q, row, &files.items[at], &user->toolkit);
        if (objection) return objection;
        ARENA_PUSH(q->memory, &q->search->needed, files.items[at].path);
    }
    return NULL;
}

static component_candidate judge(const inquiry *q, const installation *place, const library_file *file) {
    component_candidate judged = {*file, toolkit_release(q->memory, place, q->row, file), file->problem,
                                  NULL};
    if (file->kind == FILE_WRONG_ELF_CLASS) judged.id = "wrong-elf-class";
    if (!judged.objection) judged.objection = object_to_pin(q, &judged.toolkit);
    if (judged.objection) return judged;
    judged.objection = object_for_machine(q, &judged.toolkit);
    if (!judged.objection) judged.objection = object_to_loaded(q, q->row, file, &judged.toolkit);
    if (!judged.objection) judged.objection = object_to_needs(q, place, &judged);
    if (judged.objection)
        judged.id = MISMATCH;
    else if ((judged.objection = object_to_chip(q, file)))
        judged.id = "gfx-unsupported";
    return judged;
}

/* ---- Searching ---- */

static bool was_judged(const component_search *search, const library_file *file) {
    for (int i = 0; i < search->candidates.count; i++)
        if (!strcmp(search->candidates.items[i].file.real_path, file->real_path)) return true;
    return false;
}

static void search_installation(const inquiry *q, const installation *place) {
    component_search *search = q->search;
    library_files files = list_component_files(q->memory, place, q->row);
    for (int i = 0; i < files.count && !search->chosen; i++) {
        if (was_judged(search, &files.items[i])) continue;
        component_candidate judged = judge(q, place, &files.items[i]);
        ARENA_PUSH(q->memory, &search->candidates, judged);
        log_message(KILN_LOG_DEBUG, "%s (%s) %s%s", judged.file.path, place->origin,
                    judged.objection ? "is passed over: it " : "is chosen",
                    judged.objection ? judged.objection : "");
        if (!judged.objection) search->chosen = &search->candidates.items[search->candidates.count - 1];
    }
}

static int suitable_major(const inquiry *q) {
    int major = q->fit->cuda_version ? q->fit->cuda_version / 1000 : FIRST_CUDA_WITHOUT_OLD_CARDS - 1;
    if (q->fit->capability && q->fit->capability < LEAST_NEW_CAPABILITY)
        major = (int)smaller(major, FIRST_CUDA_WITHOUT_OLD_CARDS - 1);
    return (int)larger(major, FIRST_CUDA_WITH_KNOWN_PRODUCTS);
}

static const char *install_command(const inquiry *q) {
    const component_row *row = q->row;
    if (row->family == FAMILY_ROCM || row->family == FAMILY_HOST)
        return arena_format(q->memory, "sudo apt install %s", row->package);
    int major = suitable_major(q);
    if (q->pinned.count) major = (int)smaller(major, q->pinned.parts[0]);
    if (row->family == FAMILY_CUDA_TOOL ||
        (row->family == FAMILY_CUDA && major >= FIRST_CUDA_WITH_JOINT_WHEELS))
        return arena_format(q->memory, "pip install %s", row->package);
    return arena_format(q->memory, "pip install %s-cu%d", row->package, major);
}

static void explain_failure(const inquiry *q) {
    component_search *search = q->search;
    const char *id = NULL, *story = "";
    for (int i = 0; i < search->candidates.count; i++) {
        const component_candidate *candidate = &search->candidates.items[i];
        /* A copy of the wrong class is the cause only if no other got further. */
        if (candidate->id && (!id || !strcmp(candidate->id, MISMATCH))) id = candidate->id;
        story = arena_format(q->memory, "%s; %s %s", story, candidate->file.path, candidate->objection);
    }
    for (int i = 0; i < search->places.count && !id; i++)
        story =
            arena_format(q->memory, "%s%s%s", story, i ? ", " : "; Kiln looked in ", search->places.items[i]);
    search->id = id ? id : "library-missing";
    search->cause =
        arena_format(q->memory, "%s%s%s %s%s", search->pin ? search->pin : "", search->pin ? ", and " : "",
                     q->row->name, id ? "has no copy that can be used" : "was not found", story);
    search->remedy = arena_format(
        q->memory, "%s with: %s",
        search->pin ? "Install it as pinned, or change or unset the pin. Without the pin, install it"
        : id        ? "Install a copy that suits this machine"
                    : "Install it",
        install_command(q));
}

static const char *describe_pin(arena *memory, const char *earlier, const char *name) {
    const char *value = name ? setting(name) : NULL;
    if (!value) return earlier;
    const char *source = setting_source(name);
    const char *place = strcmp(source, "environment") ? arena_format(memory, " (%s)", source) : "";
    return arena_format(memory, "%s%s%s is %s%s", earlier ? earlier : "", earlier ? ", " : "", name, value,
                        place);
}

/* False if the pinned version is not one. */
static bool read_pins(inquiry *q) {
    component_search *search = q->search;
    search->pin = describe_pin(q->memory, NULL, home_setting(q->row->family));
    const char *version = setting("KILN_CUDA_VERSION");
    if (!version || q->row->family == FAMILY_ROCM || q->row->family == FAMILY_HOST) return true;
    search->pin = describe_pin(q->memory, search->pin, "KILN_CUDA_VERSION");
    q->pinned = parse_release(version);
    if (!strcmp(q->pinned.name, version)) return true;
    search->id = "library-missing";
    search->cause = arena_format(q->memory, "%s, which is not a version of CUDA", search->pin);
    search->remedy = "Set KILN_CUDA_VERSION to a number such as 12 or 12.6, or unset it.";
    return false;
}

void search_for_component(arena *memory, component wanted, const machine_fit *fit, component_search *search) {
    *search = (component_search){0};
    inquiry q = {memory, &component_rows[wanted], fit, .loaded = list_loaded_libraries(memory),
                 .search = search};
    if (!read_pins(&q)) return;
    installation_list list = list_installations(memory, q.row, fit->root ? fit->root : "");
    search->places = list.places;
    for (int i = 0; i < list.found.count && !search->chosen; i++)
        search_installation(&q, &list.found.items[i]);
    if (search->chosen) return;
    search->needed.count = 0;
    explain_failure(&q);
}

/* ---- KILN_WITHOUT ---- */

static bool is_listed(const char *list, const char *name) {
    for (size_t length; *(list += strspn(list, ", ")); list += length) {
        length = strcspn(list, ", ");
        if (is_word(list, length, name)) return true;
    }
    return false;
}

bool is_switched_off(component which) {
    /* These two are to an AMD card what the driver is to NVIDIA's. */
    if (which == COMPONENT_HIP || which == COMPONENT_HIPRTC) return false;
    const char *unwanted = setting("KILN_WITHOUT");
    return unwanted && (is_listed(unwanted, "all") || is_listed(unwanted, component_rows[which].name));
}

static kiln_status check_switched_on(component wanted) {
    if (!is_switched_off(wanted)) return KILN_OK;
    return fail_as("library-missing", KILN_ERROR_UNSUPPORTED,
                   cause("%s is needed, but KILN_WITHOUT is \"%.200s\"", component_rows[wanted].name,
                         setting("KILN_WITHOUT")),
                   "Take it out of KILN_WITHOUT.");
}

/* ---- Opening ---- */

typedef struct {
    component wanted;
    const machine_fit *fit;
    shared_library *library; /* NULL if it is only to be located. */
    char *path;
} request;

static kiln_status load(const char *path, shared_library *library) {
    if (open_shared_library(path, library) == KILN_OK) return KILN_OK;
    return fail_as(MISMATCH, KILN_ERROR_UNSUPPORTED,
                   cause("%s cannot be loaded: %s", path, kiln_last_error()->cause),
                   "Reinstall it with the libraries that it links, or choose another installation with "
                   "KILN_CUDA_HOME or KILN_ROCM_HOME. KILN_LOG=debug lists those that were tried.");
}

/* NVRTC asks the loader for these by name when it compiles, and a wheel's copy has no RUNPATH to them. If
 * they cannot be loaded, NVRTC says so then. */
static void load_nvrtc_builtins(arena *memory, const library_file *nvrtc, shared_library *library) {
    string_list paths = list_files(memory, folder_of(memory, nvrtc->real_path), "libnvrtc-builtins.so.*");
    for (int i = 0; i < paths.count; i++) (void)open_shared_library(paths.items[i], library);
}

static kiln_status serve(arena *memory, void *context) {
    const request *asked = context;
    component_search search;
    search_for_component(memory, asked->wanted, asked->fit, &search);
    if (!search.chosen) return fail_as(search.id, KILN_ERROR_UNSUPPORTED, search.cause, search.remedy);
    const library_file *file = &search.chosen->file;
    log_message(KILN_LOG_INFO, "%s is %s (%s)", component_rows[asked->wanted].name, file->path, file->origin);
    if (!asked->library) {
        snprintf(asked->path, PATH_MAX, "%s", file->path);
        return KILN_OK;
    }
    /* Left to itself, the loader would take what the library links from LD_LIBRARY_PATH. */
    for (int i = 0; i < search.needed.count; i++) TRY(load(search.needed.items[i], asked->library));
    if (asked->wanted == COMPONENT_NVRTC) load_nvrtc_builtins(memory, file, asked->library);
    return load(file->path, asked->library);
}

static kiln_status serve_request(request *asked) {
    arena memory = {0};
    kiln_status status = with_arena(&memory, serve, asked);
    free_arena(&memory);
    return status;
}

kiln_status open_dependency(component wanted, const machine_fit *fit, shared_library *library) {
    return serve_request(&(request){wanted, fit, library, NULL});
}

kiln_status open_component(component wanted, const machine_fit *fit, shared_library *library) {
    TRY(check_switched_on(wanted));
    return open_dependency(wanted, fit, library);
}

kiln_status locate_component(component wanted, const machine_fit *fit, char path[PATH_MAX]) {
    TRY(check_switched_on(wanted));
    return serve_request(&(request){wanted, fit, NULL, path});
}
