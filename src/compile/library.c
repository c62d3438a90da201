#include "compile/library.h"

#include "base/error.h"
#include "base/heap.h"
#include "compile/embedded.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static const char templates[] = "routines/";

/* A parsed file. It has an arena of its own, so that one that fails to parse leaves nothing behind. */
typedef struct library_file {
    struct library_file *next;
    const embedded_file *source;
    arena memory;
    front_module *module;
} library_file;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static library_file *parsed_files;

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void release_lock(void) { pthread_mutex_unlock(&lock); }
/* A child must not inherit the lock from a thread that it does not have. */
static void guard_forks(void) { pthread_atfork(take_lock, release_lock, release_lock); }

static const char *find_include(const char *path) {
    const embedded_file *file = embedded_files;
    while (file->path && strcmp(file->path, path) != 0) file++;
    return file->text;
}

static bool holds_functions(const char *path) {
    return !strcmp(strrchr(path, '.'), ".c") && strncmp(path, templates, sizeof templates - 1) != 0;
}

/* A cheap test that spares parsing: the name and a bracket stand in a line that is not indented. */
static bool may_define(const char *text, const char *name) {
    size_t length = strlen(name);
    for (const char *at = text; length && (at = strstr(at, name)); at += length) {
        const char *line = at;
        while (line > text && line[-1] != '\n') line--;
        if (at[length] == '(' && (at == line || at[-1] == ' ') && *line != ' ') return true;
    }
    return false;
}

static kiln_status find_while_locked(const char *name, const ir_function **found);

static kiln_status parse_file(const embedded_file *source, front_module **module) {
    library_file *file = parsed_files;
    while (file && file->source != source) file = file->next;
    if (!file) {
        file = allocate_zeroed(1, sizeof *file);
        if (!file) return KILN_ERROR_MEMORY;
        front_source text = {source->path, source->text, .find_include = find_include,
                             .find_function = find_while_locked};
        kiln_status status = front_parse(&file->memory, &text, &file->module);
        if (status != KILN_OK) {
            free_arena(&file->memory);
            free(file);
            return status;
        }
        file->source = source;
        file->next = parsed_files;
        parsed_files = file;
    }
    *module = file->module;
    return KILN_OK;
}

/* Lowering one function comes back here for those that it calls in other files. */
static kiln_status find_while_locked(const char *name, const ir_function **found) {
    *found = NULL;
    for (const library_file *file = parsed_files; file; file = file->next)
        if (front_exports(file->module, name)) return front_function(file->module, name, found);
    for (const embedded_file *source = embedded_files; source->path; source++) {
        if (!holds_functions(source->path) || !may_define(source->text, name)) continue;
        front_module *module;
        TRY(parse_file(source, &module));
        if (front_exports(module, name)) return front_function(module, name, found);
    }
    return KILN_OK;
}

static kiln_status find_if_present(const char *name, const ir_function **found) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_forks);
    take_lock();
    kiln_status status = find_while_locked(name, found);
    release_lock();
    return status;
}

kiln_status find_library_function(const char *name, const ir_function **found) {
    TRY(find_if_present(name, found));
    if (*found) return KILN_OK;
    return fail(KILN_ERROR_NAME, cause("the device library has no function '%s'", name),
                "Name a function in kernels/ that is not static.");
}

kiln_status parse_user_text(arena *memory, front_source source, front_module **parsed) {
    source.preamble = find_include("preamble.h");
    source.find_function = find_if_present;
    return front_parse(memory, &source, parsed);
}

kiln_status open_library_template(arena *memory, const char *name, int definition_count,
                                  const front_definition *definitions, front_module **opened) {
    char path[128];
    snprintf(path, sizeof path, "%s%s.c", templates, name);
    front_source source = {path,        find_include(path), definition_count,
                           definitions, find_include,       .find_function = find_if_present};
    if (source.text) return front_parse(memory, &source, opened);
    return fail(KILN_ERROR_NAME, cause("the device library has no template '%s'", name),
                "Name a file in kernels/routines/.");
}
