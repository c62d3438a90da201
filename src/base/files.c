#include "base/files.h"

#include "base/error.h"
#include "base/heap.h"
#include "base/shortage.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; /* As many as Linux follows. */
enum { TEMPORARY_NAME_CAPACITY = 32 };
#define DESCRIPTORS "/proc/thread-self/fd"

static const char *remedy_for(int reason) {
    switch (reason) {
    case ENOENT:
    case ENOTDIR: return "Check the path, and that its folder exists.";
    case EACCES:
    case EPERM: return "Check the permissions of the file and its folder.";
    case EISDIR: return "Name a file, not a folder.";
    case EROFS: return "Choose a file system that can be written.";
    case ENOSPC:
    case EDQUOT:
    case EFBIG: return "Free some space, or choose another file system.";
    default: return "Check the file and the disk that holds it.";
    }
}

kiln_status fail_on_file(const char *action, const char *path) {
    int reason = errno;
    if (reason == ENOMEM) return fail_for_host_memory(cause("cannot %s %s", action, path));
    return fail(KILN_ERROR_FILE, cause("cannot %s %s: %s", action, path, strerror(reason)),
                remedy_for(reason));
}

static kiln_status fail_as_too_long(const char *path, size_t most_bytes) {
    return fail(KILN_ERROR_UNSUPPORTED, cause("%s is longer than the limit of %zu bytes", path, most_bytes),
                "Check that it is the file that you mean, or split it.");
}

kiln_status read_file(const char *path, text *content) { return read_file_up_to(1 << 30, path, content); }

kiln_status read_file_up_to(size_t most_bytes, const char *path, text *content) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return fail_on_file("open", path);
    struct stat facts;
    bool is_too_long = fstat(descriptor, &facts) == 0 && (size_t)facts.st_size > most_bytes;
    kiln_status status = is_too_long ? fail_as_too_long(path, most_bytes) : KILN_OK;
    size_t had = content->length;
    char piece[8192];
    for (ssize_t length; status == KILN_OK && (length = read(descriptor, piece, sizeof piece)) != 0;) {
        if (length > 0) append_bytes(content, piece, (size_t)length);
        status = length < 0 && errno != EINTR ? fail_on_file("read", path) : text_status(content);
        if (content->length - had > most_bytes) status = fail_as_too_long(path, most_bytes);
    }
    close(descriptor);
    return status;
}

static int folder_length_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* Whether the link stands for one of this process's streams, as /dev/stdout does, or for a file that it
 * appends to. Replacing that file would lose what is in it, and all that is written there later. */
static bool is_link_to_stream(char *link, int *descriptor) {
    char *name = link + folder_length_of(link), *end, first = *name;
    long number = strtol(name, &end, 10);
    if (*end || end == name || number < 0 || number > INT_MAX) return false;
    *descriptor = (int)number;
    struct stat folder, own;
    *name = '\0';
    bool is_own = stat(link, &folder) == 0 && stat("/proc/self/fd", &own) == 0 &&
                  folder.st_dev == own.st_dev && folder.st_ino == own.st_ino;
    *name = first;
    return is_own && (*descriptor == STDOUT_FILENO || *descriptor == STDERR_FILENO ||
                      fcntl(*descriptor, F_GETFL) & O_APPEND);
}

static kiln_status join_stream(replacement *file, int descriptor) {
    if (descriptor == STDOUT_FILENO) (void)fflush(stdout);
    file->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    return file->descriptor < 0 ? fail_on_file("write", file->path) : KILN_OK;
}

/* Unlike realpath, this follows a link to a file that does not exist yet, and needs no absolute path. It
 * opens a stream that it meets on the way. */
static kiln_status follow_links(replacement *file) {
    char target[PATH_MAX];
    if (!(file->final_path = duplicate_string(file->path))) return KILN_ERROR_MEMORY;
    for (int followed = 0; followed <= MOST_LINKS; followed++) {
        ssize_t length = readlink(file->final_path, target, sizeof target);
        if (length < 0)
            return errno == EINVAL || errno == ENOENT ? KILN_OK : fail_on_file("write", file->path);
        int stream;
        if (is_link_to_stream(file->final_path, &stream)) return join_stream(file, stream);
        size_t kept = target[0] == '/' ? 0 : (size_t)folder_length_of(file->final_path);
        char *next = reallocate(file->final_path, kept + (size_t)length + 1);
        if (!next) return KILN_ERROR_MEMORY;
        memcpy(next + kept, target, (size_t)length);
        next[kept + (size_t)length] = '\0';
        file->final_path = next;
    }
    errno = ELOOP;
    return fail_on_file("write", file->path);
}

/* A link in /proc/self/fd may lead to a file that was deleted, or that never had a name. Comparing inodes
 * would mistake a file that another process has just replaced for one of those. */
static bool is_nameless(const replacement *file) {
    return strcmp(file->path, file->final_path) != 0 && access(file->final_path, F_OK) != 0;
}

static kiln_status open_directly(replacement *file) {
    file->descriptor = open(file->path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    return file->descriptor < 0 ? fail_on_file("write", file->path) : KILN_OK;
}

/* The name is short and fixed in length, so it fits wherever the final name does. */
static void choose_temporary_name(replacement *file) {
    static atomic_uint serial;
    snprintf(file->temporary_path + folder_length_of(file->final_path), TEMPORARY_NAME_CAPACITY,
             ".kiln-%x-%x.tmp", (unsigned)getpid(), serial++);
}

/* A file that has no name yet vanishes with a process that is killed. Naming it later takes /proc. */
static bool open_unlinked(replacement *file, const char *folder, mode_t mode) {
    if (access(DESCRIPTORS, X_OK) != 0) return false;
    file->descriptor = open(folder[0] ? folder : ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
    return file->descriptor >= 0;
}

static kiln_status link_temporary(replacement *file) {
    char link[sizeof DESCRIPTORS + 16];
    snprintf(link, sizeof link, DESCRIPTORS "/%d", file->descriptor);
    do {
        choose_temporary_name(file);
        file->is_unlinked = linkat(AT_FDCWD, link, AT_FDCWD, file->temporary_path, AT_SYMLINK_FOLLOW) != 0;
    } while (file->is_unlinked && errno == EEXIST);
    return file->is_unlinked ? fail_on_file("write", file->path) : KILN_OK;
}

static kiln_status open_temporary(replacement *file, mode_t mode) {
    size_t folder_length = (size_t)folder_length_of(file->final_path);
    file->temporary_path = allocate_zeroed(folder_length + TEMPORARY_NAME_CAPACITY, 1);
    if (!file->temporary_path) return KILN_ERROR_MEMORY;
    memcpy(file->temporary_path, file->final_path, folder_length);
    if ((file->is_unlinked = open_unlinked(file, file->temporary_path, mode))) return KILN_OK;
    do {
        choose_temporary_name(file);
        file->descriptor = open(file->temporary_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    } while (file->descriptor < 0 && errno == EEXIST);
    return file->descriptor < 0 ? fail_on_file("write", file->path) : KILN_OK;
}

static kiln_status open_replacement(replacement *file, mode_t mode) {
    struct stat old;
    TRY(follow_links(file));
    if (file->descriptor >= 0) return KILN_OK;
    if (stat(file->path, &old) != 0)
        return errno == ENOENT ? open_temporary(file, mode) : fail_on_file("write", file->path);
    if (!S_ISREG(old.st_mode) || is_nameless(file)) return open_directly(file);
    if (access(file->path, W_OK) != 0) return fail_on_file("write", file->path);
    TRY(open_temporary(file, mode));
    fchmod(file->descriptor, old.st_mode & 0777);
    return KILN_OK;
}

kiln_status begin_replacement(replacement *file, const char *path, mode_t mode) {
    *file = (replacement){.descriptor = -1, .path = path};
    kiln_status status = open_replacement(file, mode);
    return status == KILN_OK ? KILN_OK : end_replacement(file, status, false);
}

kiln_status write_replacement(replacement *file, const void *bytes, size_t length) {
    for (const char *at = bytes; length > 0;) {
        ssize_t written = write(file->descriptor, at, length);
        /* The process may have made its own stream non-blocking. */
        if (written < 0 && errno == EAGAIN && poll(&(struct pollfd){file->descriptor, POLLOUT, 0}, 1, -1) > 0)
            continue;
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) return fail_on_file("write", file->path);
        at += written;
        length -= (size_t)written;
    }
    return KILN_OK;
}

static kiln_status close_and_rename(replacement *file, kiln_status status, bool durable) {
    const char *temporary = file->temporary_path;
    if (status == KILN_OK && temporary && durable && fsync(file->descriptor) != 0 && errno != EINVAL)
        status = fail_on_file("write", file->path);
    if (status == KILN_OK && file->is_unlinked) status = link_temporary(file);
    if (close(file->descriptor) != 0 && status == KILN_OK) status = fail_on_file("write", file->path);
    if (!temporary || file->is_unlinked) return status;
    if (status == KILN_OK && rename(temporary, file->final_path) != 0)
        status = fail_on_file("write", file->path);
    if (status != KILN_OK) unlink(temporary);
    return status;
}

kiln_status end_replacement(replacement *file, kiln_status status, bool durable) {
    if (file->descriptor >= 0) status = close_and_rename(file, status, durable);
    free(file->final_path);
    free(file->temporary_path);
    *file = (replacement){.descriptor = -1};
    return status;
}
