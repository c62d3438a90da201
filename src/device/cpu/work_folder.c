#include "device/cpu/work_folder.h"

#include "base/error.h"
#include "base/files.h"
#include "base/settings.h"
#include "device/disk_cache.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_OPEN_FOLDERS = 4 };

/* Whoever may rename the work folder may put another in its place. The sticky bit leaves that to owners. */
static kiln_status check_parent(const char *parent) {
    struct stat found;
    if (stat(parent, &found) != 0) return fail_on_file("open", parent);
    bool has_trusted_owner = found.st_uid == geteuid() || found.st_uid == 0;
    if (has_trusted_owner && (found.st_mode & S_ISVTX || !(found.st_mode & (S_IWGRP | S_IWOTH))))
        return KILN_OK;
    return fail(KILN_ERROR_FILE,
                cause("other users can replace files in %s (owner %u, mode %03o)", parent,
                      (unsigned)found.st_uid, (unsigned)found.st_mode & 0777),
                "Set TMPDIR to a folder of your own.");
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place) {
    (void)file, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

typedef struct {
    folder_work *work;
    void *context;
    char folder[PATH_MAX];
} attempt;

static kiln_status start_work(arena *memory, void *context) {
    attempt *trying = context;
    return trying->work(memory, trying->folder, trying->context);
}

static kiln_status try_under(const char *parent, attempt *trying) {
    TRY(check_parent(parent));
    snprintf(trying->folder, sizeof trying->folder, "%.*s/kiln-XXXXXX", PATH_MAX - 32, parent);
    if (!mkdtemp(trying->folder)) return fail_on_file("make a folder in", parent);
    arena memory = {0};
    kiln_status status = with_arena(&memory, start_work, trying);
    free_arena(&memory);
    nftw(trying->folder, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    return status;
}

kiln_status in_work_folder(folder_work *work, void *context) {
    attempt trying = {work, context, ""};
    const char *temporary = setting("TMPDIR");
    kiln_status status = try_under(temporary ? temporary : "/tmp", &trying);
    if (status != KILN_ERROR_FILE) return status;
    saved_error first;
    save_error(&first);
    char cache[PATH_MAX];
    status = make_cache_folder(cache);
    if (status == KILN_OK) status = try_under(cache, &trying);
    if (status != KILN_ERROR_FILE) return status;
    return fail_as(
        "no-host-compiler", status, cause("%s; and %s", first.cause, kiln_last_error()->cause),
        "Set TMPDIR or KILN_CACHE_DIR to a folder of your own that has room and is not mounted noexec.");
}

kiln_status write_new_file(const char *path, const text *content) {
    TRY(text_status(content));
    replacement file = {.descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRWXU),
                        .path = path};
    if (file.descriptor < 0) return fail_on_file("create", path);
    return end_replacement(&file, write_replacement(&file, content->data, content->length), false);
}
