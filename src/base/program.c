#include "base/program.h"

#include "base/error.h"
#include "base/files.h"
#include "base/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* Gives an error number. */
static int start_program(const char *const *words, int output, pid_t *child) {
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error) return error;
    error = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!error) error = posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    if (!error) error = posix_spawn(child, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static void read_to_end(int descriptor, text *output) {
    char piece[4096];
    for (ssize_t length; (length = read(descriptor, piece, sizeof piece)) != 0;) {
        if (length > 0) append_bytes(output, piece, (size_t)length);
        if (length < 0 && errno != EINTR) return;
    }
}

/* Where SIGCHLD is ignored there is no status to be had, which counts as success. */
static int wait_for(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    return status;
}

kiln_status run_tool(const char *const *words, text *output) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return fail_on_file("run", words[0]);
    pid_t child;
    size_t start = output->length;
    int error = start_program(words, ends[1], &child);
    close(ends[1]);
    if (!error) read_to_end(ends[0], output);
    close(ends[0]);
    errno = error;
    if (error) return fail_on_file("run", words[0]);
    if (wait_for(child) == 0) return text_status(output);
    return fail(KILN_ERROR_UNSUPPORTED, cause("%s failed: %s", words[0], text_string(output) + start),
                "If it does not know the target, install another release of it.");
}

kiln_status write_temporary_file(const char *stem, const text *content, char path[PATH_MAX]) {
    TRY(text_status(content));
    const char *folder = setting("TMPDIR");
    snprintf(path, PATH_MAX, "%s/%s-XXXXXX", folder ? folder : "/tmp", stem);
    replacement file = {.descriptor = mkostemp(path, O_CLOEXEC), .path = path};
    if (file.descriptor < 0) return fail_on_file("create", path);
    kiln_status status =
        end_replacement(&file, write_replacement(&file, content->data, content->length), false);
    if (status != KILN_OK) unlink(path);
    return status;
}
