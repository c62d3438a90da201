/* The places that may hold optional libraries, each with the folders that belong together. Call these inside
 * `with_arena`. */
#ifndef KILN_BASE_INSTALLATIONS_H
#define KILN_BASE_INSTALLATIONS_H

#include "base/components.h"
#include "base/library_file.h"
#include "base/system_files.h"

typedef enum {
    LAYOUT_PREFIX,       /* ROOT/lib64, ROOT/bin and their like. */
    LAYOUT_SPLIT_WHEELS, /* ROOT/nvidia/cublas/lib: pip's up to CUDA 12, and for add-ons since. */
    LAYOUT_JOINT_WHEELS  /* ROOT/nvidia/cu13/lib */
} installation_layout;

typedef struct {
    const char *root, *origin;
    installation_layout layout;
    string_list folders; /* Those that exist. */
} installation;

typedef struct {
    ARENA_LIST(installation) found; /* The most preferred first. */
    string_list places;             /* What was looked at, whether or not it exists. */
} installation_list;

/* The setting that pins the folder of that family, or NULL. */
const char *home_setting(component_family family);
/* `root` holds the machine's /usr and /opt, and may be "". */
installation_list list_installations(arena *memory, const component_row *wanted, const char *root);
/* Sorts by the numbers in the names. */
string_list newest_first(string_list paths);

/* ---- Releases, from the names of files: nothing is loaded. Each may be unknown. ---- */

/* Of CUDA or ROCm, as a major and perhaps a minor number, for a file of `place`. */
release toolkit_release(arena *memory, const installation *place, const component_row *row,
                        const library_file *file);
/* The fullest that is known for the file itself. */
release component_release(arena *memory, const installation *place, const component_row *row,
                          const library_file *file);
/* Whether its own major number is that of its toolkit, as in libcublas.so.12. */
bool is_numbered_as_toolkit(const component_row *row);

#endif
