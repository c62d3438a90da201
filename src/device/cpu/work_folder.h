/* A new folder that only this user can reach, for code on its way to or from the compiler. */
#ifndef KILN_DEVICE_CPU_WORK_FOLDER_H
#define KILN_DEVICE_CPU_WORK_FOLDER_H

#include "base/arena.h"
#include "base/text.h"

/* Calls `work` with such a folder in TMPDIR, and then removes it with all that it holds. If that fails with
 * KILN_ERROR_FILE, as where TMPDIR is full or forbids execution, it tries again in the cache's folder. */
typedef kiln_status folder_work(arena *memory, const char *folder, void *context);
kiln_status in_work_folder(folder_work *work, void *context);

kiln_status write_new_file(const char *path, const text *content);

#endif
