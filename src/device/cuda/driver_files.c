#include "device/cuda/driver_files.h"

#include "base/loader_path.h"
#include "base/log.h"
#include "base/processor.h"

#include <string.h>
#include <sys/stat.h>

/* Where WSL, container runtimes, Debian and NixOS put the driver. An image or a job script that replaces
 * LD_LIBRARY_PATH often loses them. */
static const char *const usual_folders[] = {"/usr/lib/wsl/lib",
                                            "/usr/local/nvidia/lib64",
                                            "/usr/local/nvidia/lib",
                                            "/.singularity.d/libs",
                                            ("/usr/lib/" NATIVE_TRIPLET "/nvidia/current"),
                                            "/run/opengl-driver/lib"};

release read_module_release(arena *memory) {
    const char *version = read_system_file(memory, "/proc/driver/nvidia/version");
    /* The second line has the compiler's release. */
    if (version) return find_release(arena_string(memory, version, strcspn(version, "\n")));
    return parse_release(read_system_file(memory, "/sys/module/nvidia/version"));
}

static bool is_driver_release(const release *number) { return number->count >= 2 && number->parts[0] >= 100; }

/* Some container runtimes make libcuda.so.1 a copy of libcuda.so.580.65.06, not a link to it. */
static release release_of_twin(arena *memory, const char *path) {
    const char *name = file_name_of(path), *suffix = strstr(name, ".so");
    struct stat file, twin;
    if (!suffix || stat(path, &file) != 0) return (release){0};
    const char *pattern = arena_format(memory, "%.*s.so.[1-9][0-9][0-9].*", (int)(suffix - name), name);
    string_list twins = list_files(memory, folder_of(memory, path), pattern);
    for (int i = 0; i < twins.count; i++)
        if (stat(twins.items[i], &twin) == 0 && twin.st_size == file.st_size)
            return find_release(file_name_of(twins.items[i]));
    return (release){0};
}

bool inspect_driver_file(arena *memory, const char *path, const char *origin, library_file *file) {
    if (!inspect_library(memory, path, origin, file)) return false;
    if (!is_driver_release(&file->release)) file->release = release_of_twin(memory, file->real_path);
    return true;
}

static bool has_file(const library_files *files, const char *real_path) {
    for (int i = 0; i < files->count; i++)
        if (!strcmp(files->items[i].real_path, real_path)) return true;
    return false;
}

library_files list_driver_files(arena *memory, const char *name) {
    search_folders folders = list_loader_folders(memory, "", name);
    for (size_t i = 0; i < COUNT_OF(usual_folders); i++)
        add_search_folder(memory, &folders, usual_folders[i], "the driver's usual folders");
    library_files files = {0};
    for (int i = 0; i < folders.count; i++) {
        const char *path = arena_format(memory, "%s/%s", folders.items[i].path, name);
        library_file file;
        if (!inspect_driver_file(memory, path, folders.items[i].origin, &file))
            log_message(KILN_LOG_DEBUG, "%s (%s) does not exist", path, folders.items[i].origin);
        else if (has_file(&files, file.real_path))
            log_message(KILN_LOG_DEBUG, "%s (%s) is %s again", path, file.origin, file.real_path);
        else
            ARENA_PUSH(memory, &files, file);
    }
    return files;
}
