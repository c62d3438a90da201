/* first_use ROOT HOW: meets the GPU as a program would, and prints the id, cause and remedy of its error, or
 * the device that it got. HOW is "ask" for cuda, "default" for any device, or "fork" to compute in a child of
 * a process that has opened cuda. ROOT may be empty. */
#include "base/system_files.h"

#include <kiln.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int show(kiln_status status) {
    const char *device = status == KILN_OK ? kiln_current_device() : NULL;
    const kiln_error *error = kiln_last_error();
    if (device)
        printf("%s\n", device);
    else
        printf("%s\n%s\n%s\n", error->id, error->cause, error->remedy);
    return fflush(stdout) != 0;
}

static kiln_status compute(void) {
    KILN_SCOPE;
    double sum;
    return kiln_get_f64(kiln_expr("sum(arange(1000) * 2)"), &sum);
}

int main(int count, char **words) {
    if (count != 3) return 2;
    set_system_root(words[1]);
    if (!strcmp(words[2], "default")) return show(KILN_OK);
    kiln_status status = kiln_set_device("cuda");
    if (status != KILN_OK || strcmp(words[2], "fork") != 0) return show(status);
    pid_t child = fork();
    if (child == 0) _exit(show(compute()));
    int ending = -1;
    waitpid(child, &ending, 0);
    return ending != 0;
}
