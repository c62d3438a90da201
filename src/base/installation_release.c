/* Telling the release of an installation, and of a file in it, from names alone. */
#include "base/installations.h"
#include "base/letters.h"

#include <string.h>

enum { OLDEST_CUDA = 9, NEWEST_LIKELY_CUDA = 30 };

bool is_numbered_as_toolkit(const component_row *row) {
    uint64_t numbered = NEEDS(NVJITLINK) | NEEDS(CUBLAS_LT) | NEEDS(CUBLAS) | NEEDS(NVRTC);
    return numbered >> (row - component_rows) & 1;
}

static release major_and_minor(arena *memory, release number) {
    return number.count > 2 ? parse_release(arena_format(memory, "%d.%d", number.parts[0], number.parts[1]))
                            : number;
}

/* ---- pip's wheels, whose records are folders such as nvidia_cublas_cu12-12.6.4.1.dist-info ---- */

static const char *find_wheel_record(arena *memory, const installation *place, const char *package) {
    char *name = arena_format(memory, "%s", package);
    for (char *dash = strchr(name, '-'); dash; dash = strchr(dash, '-')) *dash = '_';
    const char *suffix = place->layout == LAYOUT_SPLIT_WHEELS ? "_cu1[0-9]" : "";
    string_list records = newest_first(
        list_files(memory, place->root, arena_format(memory, "%s%s-[0-9]*.dist-info", name, suffix)));
    return records.count ? file_name_of(records.items[0]) : NULL;
}

static release wheel_toolkit(arena *memory, const installation *place, const component_row *row) {
    static const char *const numbered[] = {"nvidia-cuda-runtime", "nvidia-nvjitlink", "nvidia-cuda-nvrtc",
                                           "nvidia-cublas"};
    const char *own = find_wheel_record(memory, place, row->package);
    const char *mark = place->layout == LAYOUT_JOINT_WHEELS ? place->folders.items[0] : own;
    release major = {0};
    for (; mark && (mark = strstr(mark, "cu1")); mark++) major = parse_release(mark + strlen("cu"));
    for (size_t i = 0; i < COUNT_OF(numbered) && row->family != FAMILY_CUDA_ADD_ON; i++) {
        release found = find_release(find_wheel_record(memory, place, numbered[i]));
        if (found.count && compare_releases(&found, &major) == 0) return found;
    }
    return major;
}

/* ---- Toolkits ---- */

static release release_in_file(arena *memory, const installation *place, const char *name,
                               const char *after) {
    const char *content = read_small_file(memory, arena_format(memory, "%s/%s", place->root, name));
    return find_release(content ? strstr(content, after) : NULL);
}

static release release_of_libraries(arena *memory, const installation *place, const char *pattern) {
    for (int i = 0; i < place->folders.count; i++) {
        string_list files = newest_first(list_files(memory, place->folders.items[i], pattern));
        if (files.count) return parse_release(strstr(file_name_of(files.items[0]), ".so.") + strlen(".so."));
    }
    return (release){0};
}

/* As in cuda-12.6, cuda/12.6 or CUDA/12.6.0. */
static release release_in_path(const char *path) {
    release found = {0};
    for (const char *at = path; (at = find_word(at, "cuda")); at++) {
        release number = parse_release(at + strlen("cuda") + strspn(at + strlen("cuda"), "-_/"));
        if (number.parts[0] >= OLDEST_CUDA && number.parts[0] <= NEWEST_LIKELY_CUDA) found = number;
    }
    return found;
}

/* The first source that gives a minor number, else the first that gives any. */
static release cuda_toolkit(arena *memory, const installation *place, const library_file *file) {
    string_list conda = list_files(memory, place->root, "conda-meta/cuda-version-[0-9]*");
    const release sources[] = {
        release_in_file(memory, place, "version.json", "\"cuda\""),
        release_in_file(memory, place, "version.txt", "CUDA"),
        find_release(conda.count ? file_name_of(conda.items[0]) : NULL),
        release_of_libraries(memory, place, "lib{cudart,nvJitLink,nvrtc}.so.[0-9]*.*.*"),
        release_in_path(file->real_path),
        release_of_libraries(memory, place, "lib{cudart,cublas}.so.[0-9]*"),
    };
    for (int least_count = 2; least_count > 0; least_count--)
        for (size_t i = 0; i < COUNT_OF(sources); i++)
            if (sources[i].count >= least_count) return sources[i];
    return (release){0};
}

static release rocm_toolkit(arena *memory, const installation *place) {
    release recorded = release_in_file(memory, place, ".info/version", "");
    return recorded.count ? recorded : find_release(strstr(place->root, "rocm-"));
}

/* A distribution's folders hold add-ons for any toolkit, whichever toolkit is there too. */
static bool is_distribution(const installation *place) {
    return !strcmp(place->root, "/") || !strcmp(file_name_of(place->root), "usr");
}

release toolkit_release(arena *memory, const installation *place, const component_row *row,
                        const library_file *file) {
    release toolkit = {0};
    if (row->family == FAMILY_ROCM)
        toolkit = rocm_toolkit(memory, place);
    else if (place->layout != LAYOUT_PREFIX)
        toolkit = wheel_toolkit(memory, place, row);
    else if (row->family != FAMILY_HOST && !(row->family == FAMILY_CUDA_ADD_ON && is_distribution(place)))
        toolkit = cuda_toolkit(memory, place, file);
    /* One folder may hold two major versions. */
    if (is_numbered_as_toolkit(row) && file->release.count && file->release.parts[0] != toolkit.parts[0])
        toolkit = file->release;
    return major_and_minor(memory, toolkit);
}

release component_release(arena *memory, const installation *place, const component_row *row,
                          const library_file *file) {
    if (place->layout == LAYOUT_PREFIX) return file->release;
    release recorded = find_release(find_wheel_record(memory, place, row->package));
    return recorded.count && compare_releases(&recorded, &file->release) == 0 ? recorded : file->release;
}
