/* Where the dynamic loader looks for a library, and what it has loaded. Call these inside `with_arena`. */
#ifndef KILN_BASE_LOADER_PATH_H
#define KILN_BASE_LOADER_PATH_H

#include "base/system_files.h"

typedef struct {
    const char *path, *origin;
} search_folder;
typedef ARENA_LIST(search_folder) search_folders;

/* Unless it is there already. */
void add_search_folder(arena *memory, search_folders *folders, const char *path, const char *origin);

/* In the loader's order: RPATH, LD_LIBRARY_PATH, RUNPATH, the folders in which ld.so.cache has a library
 * whose name starts with `prefix`, and the defaults. The last two are taken under `root`, which may be "". */
search_folders list_loader_folders(arena *memory, const char *root, const char *prefix);

/* The paths of the shared libraries in this process. */
string_list list_loaded_libraries(arena *memory);
/* The file that holds Kiln's own code, or NULL. */
const char *own_file(arena *memory);

#endif
