/* Finding, opening and initialising the driver. */
#include "device/cuda/driver.h"

#include "base/error.h"
#include "base/log.h"
#include "base/settings.h"
#include "device/cuda/failure.h"

#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

cuda_driver cuda;

static saved_error first_failure;
static bool forked;

/* ---- Hardware. It is looked for only after a failure, to tell a fault from a machine without a GPU. ---- */

static bool file_starts_with(const char *folder, const char *name, const char *start) {
    char path[PATH_MAX], line[16] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return false;
    bool matches = fgets(line, sizeof line, file) && !strncmp(line, start, strlen(start));
    (void)fclose(file);
    return matches;
}

static bool has_nvidia_hardware(void) {
    if (access("/dev/nvidiactl", F_OK) == 0 || access("/proc/driver/nvidia/version", F_OK) == 0) return true;
    glob_t slots = {0};
    bool found = false;
    if (glob("/sys/bus/pci/devices/*", GLOB_NOSORT, NULL, &slots) == 0)
        for (size_t i = 0; i < slots.gl_pathc && !found; i++)
            found = file_starts_with(slots.gl_pathv[i], "vendor", "0x10de") &&
                    file_starts_with(slots.gl_pathv[i], "class", "0x03");
    globfree(&slots);
    return found;
}

/* ---- The library ---- */

static kiln_status open_driver(const char *pinned) {
    if (open_shared_library(pinned ? pinned : "libcuda.so.1", &cuda.library) == KILN_OK) return KILN_OK;
    const char *reason = kiln_last_error()->cause;
    if (pinned)
        return fail(KILN_ERROR_DEVICE,
                    cause("the driver that KILN_CUDA_DRIVER names cannot be opened: %s", reason),
                    "Set KILN_CUDA_DRIVER to the path of a 64-bit libcuda.so.1, or unset it.");
    return fail(
        KILN_ERROR_DEVICE,
        cause("this machine has an NVIDIA GPU, but its driver cannot be opened: %s", reason),
        "Install NVIDIA's driver, 440 or later; the CUDA toolkit is not needed. Start a container with "
        "--gpus all or --nv. If libcuda.so.1 is in an unusual place, set KILN_CUDA_DRIVER to its path.");
}

static kiln_status refuse_old_driver(const char *evidence) {
    return fail_as("driver-too-old", KILN_ERROR_DEVICE,
                   cause("the driver %s %s", cuda.library.path, evidence),
                   "Install NVIDIA's driver 440 (CUDA 10.2) or later.");
}

static kiln_status load_symbols(void) {
#define AS_ROW(field, symbol, version, parameters) {&cuda.field, &cuda.field##_symbol, symbol, version},
    static const struct {
        void *function;
        const char **kept_symbol, *symbol;
        int version;
    } rows[] = {CUDA_SYMBOLS(AS_ROW)};
#undef AS_ROW
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        *rows[i].kept_symbol = rows[i].symbol;
        if (!find_function(&cuda.library, rows[i].symbol, rows[i].function) &&
            rows[i].version <= LEAST_CUDA_VERSION)
            return refuse_old_driver(cause("has no function %s", rows[i].symbol));
    }
    return KILN_OK;
}

static void note_fork(void) { forked = true; }

/* `finds_nothing` is set by the failures that a machine without a GPU has too. */
static kiln_status initialise(const char *pinned, bool *finds_nothing) {
    *finds_nothing = true;
    TRY(open_driver(pinned));
    TRY(load_symbols());
    cuda_result result = cuda.initialise(0);
    *finds_nothing = result == CUDA_NO_DEVICE || result == CUDA_STUB_LIBRARY;
    if (result != CUDA_SUCCESS) return fail_to_initialise_cuda(result);
    pthread_atfork(NULL, NULL, note_fork);
    TRY(CUDA_CALL(get_version, &cuda.version));
    int major = cuda.version / 1000, minor = cuda.version % 1000 / 10;
    if (cuda.version < LEAST_CUDA_VERSION)
        return refuse_old_driver(cause("provides only CUDA %d.%d", major, minor));
    log_message(KILN_LOG_INFO, "the NVIDIA driver is %s, for CUDA %d.%d", cuda.library.path, major, minor);
    return CUDA_CALL(count_devices, &cuda.device_count);
}

static void start_once(void) {
    error_checkpoint before;
    set_error_checkpoint(&before);
    const char *pinned = setting("KILN_CUDA_DRIVER");
    bool finds_nothing;
    if (initialise(pinned, &finds_nothing) != KILN_OK && (pinned || !finds_nothing || has_nvidia_hardware()))
        save_error(&first_failure);
    return_to_error_checkpoint(&before);
}

kiln_status start_cuda(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
    return first_failure.code == KILN_OK ? KILN_OK : raise_error(&first_failure);
}

bool cuda_is_forked(void) { return forked; }
