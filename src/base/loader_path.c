#include "base/loader_path.h"

#include "base/processor.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void add_search_folder(arena *memory, search_folders *folders, const char *path, const char *origin) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/') length--;
    path = arena_string(memory, path, length);
    for (int i = 0; i < folders->count; i++)
        if (!strcmp(folders->items[i].path, path)) return;
    ARENA_PUSH(memory, folders, ((search_folder){path, origin}));
}

/* ---- Loaded objects. The loader holds a lock while it lists them, so the arena must not be left then. ----
 */

typedef struct {
    const char *name; /* Empty for the program. */
    const char *rpath, *runpath;
} loaded_object;

typedef struct {
    loaded_object program, own;
} callers;

static void read_dynamic_section(const struct dl_phdr_info *object, const Elf64_Dyn *entries,
                                 loaded_object *into) {
    uintptr_t strings = 0;
    for (const Elf64_Dyn *entry = entries; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
    /* Some loaders relocate this entry, and some do not. */
    if (strings < object->dlpi_addr) strings += object->dlpi_addr;
    for (const Elf64_Dyn *entry = entries; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_RPATH) into->rpath = (const char *)(strings + entry->d_un.d_val);
        if (entry->d_tag == DT_RUNPATH) into->runpath = (const char *)(strings + entry->d_un.d_val);
    }
}

static int note_caller(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    callers *found = context;
    loaded_object this = {.name = object->dlpi_name};
    bool is_own = false;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD) is_own |= (uintptr_t)note_caller - start < segment->p_memsz;
        if (segment->p_type == PT_DYNAMIC) read_dynamic_section(object, (const Elf64_Dyn *)start, &this);
    }
    if (!found->program.name) found->program = this;
    if (is_own) found->own = this;
    return is_own;
}

static callers find_callers(void) {
    callers found = {0};
    dl_iterate_phdr(note_caller, &found);
    return found;
}

static const char *file_of(arena *memory, const loaded_object *object) {
    return resolve_path(memory, object->name && *object->name ? object->name : "/proc/self/exe");
}

const char *own_file(arena *memory) {
    callers found = find_callers();
    return file_of(memory, &found.own);
}

/* The names end to end, each with its terminator. `length` grows past `capacity` if they do not fit. */
typedef struct {
    char *names;
    size_t length, capacity;
} name_buffer;

static int copy_name(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    name_buffer *buffer = context;
    if (!strchr(object->dlpi_name, '/')) return 0;
    size_t bytes = strlen(object->dlpi_name) + 1;
    if (buffer->length + bytes <= buffer->capacity)
        memcpy(buffer->names + buffer->length, object->dlpi_name, bytes);
    buffer->length += bytes;
    return 0;
}

string_list list_loaded_libraries(arena *memory) {
    name_buffer buffer = {.length = 512};
    while (buffer.length > buffer.capacity) {
        buffer = (name_buffer){arena_allocate(memory, buffer.length, 1), 0, buffer.length};
        dl_iterate_phdr(copy_name, &buffer);
    }
    string_list paths = {0};
    for (size_t at = 0; at < buffer.length; at += strlen(buffer.names + at) + 1)
        ARENA_PUSH(memory, &paths, buffer.names + at);
    return paths;
}

/* ---- ld.so.cache ---- */

#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define OLD_CACHE_MAGIC "ld.so-1.7.0"
enum { CACHE_COUNT_OFFSET = 20, CACHE_HEADER_BYTES = 48, CACHE_ENTRY_BYTES = 24 };
enum { ENTRY_NAME_OFFSET = 4, ENTRY_PATH_OFFSET = 8 };
enum { OLD_CACHE_COUNT_OFFSET = 12, OLD_CACHE_HEADER_BYTES = 16, OLD_CACHE_ENTRY_BYTES = 12 };

typedef struct {
    const char *bytes;
    size_t length;
    const char *root, *prefix;
    search_folders *folders;
} cache_search;

static size_t cached_number(const cache_search *cache, size_t offset) {
    uint32_t number;
    memcpy(&number, cache->bytes + offset, sizeof number);
    return number;
}

/* Empty if the offset or the string leaves the file. */
static const char *cached_string(const cache_search *cache, size_t offset_at) {
    size_t offset = cached_number(cache, offset_at);
    bool is_whole = offset < cache->length && memchr(cache->bytes + offset, '\0', cache->length - offset);
    return is_whole ? cache->bytes + offset : "";
}

/* Before glibc 2.32 the file starts with a table in an older format. */
static void skip_old_table(cache_search *cache) {
    if (cache->length < OLD_CACHE_HEADER_BYTES ||
        memcmp(cache->bytes, OLD_CACHE_MAGIC, strlen(OLD_CACHE_MAGIC)) != 0)
        return;
    int64_t entries = (int64_t)cached_number(cache, OLD_CACHE_COUNT_OFFSET) * OLD_CACHE_ENTRY_BYTES;
    size_t skipped = (size_t)smaller(round_up(OLD_CACHE_HEADER_BYTES + entries, 8), (int64_t)cache->length);
    cache->bytes += skipped;
    cache->length -= skipped;
}

static kiln_status search_cache(arena *memory, void *context) {
    cache_search *cache = context;
    skip_old_table(cache);
    if (cache->length < CACHE_HEADER_BYTES || memcmp(cache->bytes, CACHE_MAGIC, strlen(CACHE_MAGIC)) != 0)
        return KILN_OK;
    size_t count = cached_number(cache, CACHE_COUNT_OFFSET), prefix_length = strlen(cache->prefix);
    if (count > (cache->length - CACHE_HEADER_BYTES) / CACHE_ENTRY_BYTES) return KILN_OK;
    for (size_t i = 0; i < count; i++) {
        size_t entry = CACHE_HEADER_BYTES + i * CACHE_ENTRY_BYTES;
        if (strncmp(cached_string(cache, entry + ENTRY_NAME_OFFSET), cache->prefix, prefix_length) != 0)
            continue;
        const char *path = cached_string(cache, entry + ENTRY_PATH_OFFSET);
        if (*path != '/') continue;
        add_search_folder(memory, cache->folders,
                          arena_format(memory, "%s%s", cache->root, folder_of(memory, path)), "ld.so.cache");
    }
    return KILN_OK;
}

static void add_cached_folders(arena *memory, search_folders *folders, const char *root, const char *prefix) {
    int descriptor = open(arena_format(memory, "%s/etc/ld.so.cache", root), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return;
    struct stat file;
    size_t length = fstat(descriptor, &file) == 0 ? (size_t)file.st_size : 0;
    void *mapped = mmap(NULL, length, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (mapped == MAP_FAILED) return;
    kiln_status status =
        with_arena(memory, search_cache, &(cache_search){mapped, length, root, prefix, folders});
    munmap(mapped, length);
    if (status != KILN_OK) leave_arena(memory, status);
}

/* ---- The whole path ---- */

/* NULL if the entry has a token that only the loader can expand. */
static const char *expand_entry(arena *memory, const char *entry, const loaded_object *owner) {
    static const char *const tokens[] = {"$ORIGIN", "${ORIGIN}"};
    for (size_t i = 0; i < COUNT_OF(tokens); i++) {
        if (!starts_with(entry, tokens[i])) continue;
        /* Whoever can link to a set-user-id program can choose its origin. */
        const char *file = getauxval(AT_SECURE) ? NULL : file_of(memory, owner);
        return file ? arena_format(memory, "%s%s", folder_of(memory, file), entry + strlen(tokens[i])) : NULL;
    }
    if (strchr(entry, '$')) return NULL;
    return *entry ? entry : ".";
}

static void add_entries(arena *memory, search_folders *folders, const char *list, const char *origin,
                        const loaded_object *owner) {
    if (!list || !*list) return;
    string_list entries = split_string(memory, list, ":;");
    for (int i = 0; i < entries.count; i++) {
        const char *folder = expand_entry(memory, entries.items[i], owner);
        if (folder) add_search_folder(memory, folders, folder, origin);
    }
}

search_folders list_loader_folders(arena *memory, const char *root, const char *prefix) {
    static const char *const defaults[] = {
        ("/lib/" NATIVE_TRIPLET), ("/usr/lib/" NATIVE_TRIPLET), "/lib64", "/usr/lib64", "/lib", "/usr/lib"};
    search_folders folders = {0};
    callers found = find_callers();
    if (!found.own.runpath) {
        add_entries(memory, &folders, found.own.rpath, "RPATH", &found.own);
        if (!found.program.runpath)
            add_entries(memory, &folders, found.program.rpath, "RPATH", &found.program);
    }
    add_entries(memory, &folders, secure_getenv("LD_LIBRARY_PATH"), "LD_LIBRARY_PATH", &found.program);
    add_entries(memory, &folders, found.own.runpath, "RUNPATH", &found.own);
    add_cached_folders(memory, &folders, root, prefix);
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        add_search_folder(memory, &folders, arena_format(memory, "%s%s", root, defaults[i]),
                          "the loader's defaults");
    return folders;
}
