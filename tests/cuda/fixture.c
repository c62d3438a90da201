#include "cuda/fixture.h"

#include <dlfcn.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

fixture given;

static const test_case *running;

static void keep_warning(kiln_log_level level, const char *message, void *context) {
    (void)context;
    if (level != KILN_LOG_WARNING) return;
    given.warning_count++;
    snprintf(given.last_warning, sizeof given.last_warning, "%s", message);
}

static void run_body(void) {
    void *library = dlopen(FAKE_DRIVER, RTLD_NOW);
    EXPECT_THAT(library, "%s", dlerror());
    given.driver = dlsym(library, "fake_driver");
    snprintf(given.cache, sizeof given.cache, "%s/nested/cache", given.scratch);
    setenv("KILN_CUDA_DRIVER", FAKE_DRIVER, 1);
    setenv("KILN_CACHE_DIR", given.cache, 1);
    unsetenv("KILN_DEVICE");
    unsetenv("KILN_ROCM_HOME");
    unsetenv("KILN_TARGET");
    unsetenv("KILN_LOG");
    unsetenv("CUDA_VISIBLE_DEVICES");
    kiln_set_log_callback(keep_warning, NULL);
    running->body();
}

static int remove_file(const char *path, const struct stat *file, int kind, struct FTW *place) {
    (void)file, (void)kind, (void)place;
    return remove(path);
}

/* Only a failed expectation prints anything. */
static void run_and_collect(void) {
    snprintf(given.scratch, sizeof given.scratch, "/tmp/kiln-test-XXXXXX");
    FILE *output = tmpfile();
    EXPECT(output && mkdtemp(given.scratch));
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(output), STDOUT_FILENO);
        run_body();
        (void)fflush(stdout);
        _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    char said[4096];
    rewind(output);
    said[fread(said, 1, sizeof said - 1, output)] = '\0';
    (void)fclose(output);
    nftw(given.scratch, remove_file, 8, FTW_DEPTH | FTW_PHYS);
    EXPECT_THAT(status == 0 && !*said, "status %d\n%s", status, said);
}

void run_in_own_process(const test_case *test) {
    running = test;
    run_once(&(test_case){test->name, run_and_collect, NULL, NULL});
}
