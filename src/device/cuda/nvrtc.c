/* CUDA C through NVRTC, which is opened on first use. */
#include "device/cuda/tools.h"

#include "base/error.h"
#include "base/heap.h"
#include "base/large_stack.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>

enum { NVRTC_OUT_OF_MEMORY = 1, NVRTC_INVALID_OPTION = 5, NVRTC_COMPILATION = 6, MOST_FLAGS = 256 };

typedef void *nvrtc_program;
typedef int nvrtc_size_getter(nvrtc_program program, size_t *bytes);
typedef int nvrtc_getter(nvrtc_program program, char *content);

/* clang-format off */
/* field, symbol, whether every release has it, parameters */
#define NVRTC_SYMBOLS(X) \
    X(create,         "nvrtcCreateProgram",        true,  (nvrtc_program *program, const char *source, const char *name, int header_count, const char *const *headers, const char *const *header_names)) \
    X(destroy,        "nvrtcDestroyProgram",       true,  (nvrtc_program *program)) \
    X(compile,        "nvrtcCompileProgram",       true,  (nvrtc_program program, int count, const char *const *flags)) \
    X(get_log_size,   "nvrtcGetProgramLogSize",    true,  (nvrtc_program program, size_t *bytes)) \
    X(get_log,        "nvrtcGetProgramLog",        true,  (nvrtc_program program, char *log)) \
    X(get_ptx_size,   "nvrtcGetPTXSize",           true,  (nvrtc_program program, size_t *bytes)) \
    X(get_ptx,        "nvrtcGetPTX",               true,  (nvrtc_program program, char *ptx)) \
    X(get_cubin_size, "nvrtcGetCUBINSize",         false, (nvrtc_program program, size_t *bytes)) \
    X(get_cubin,      "nvrtcGetCUBIN",             false, (nvrtc_program program, char *cubin)) \
    X(count_cards,    "nvrtcGetNumSupportedArchs", false, (int *count)) \
    X(list_cards,     "nvrtcGetSupportedArchs",    false, (int *capabilities))
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declarator. */
#define AS_FIELD(field, symbol, is_required, parameters) int(*field) parameters;
#define AS_LOAD(field, symbol, is_required, parameters) \
    if (!find_function(&nvrtc->library, symbol, &nvrtc->field) && (is_required)) missing = symbol;

typedef struct {
    shared_library library;
    NVRTC_SYMBOLS(AS_FIELD)
} nvrtc_library;

static kiln_status open_nvrtc(const machine_fit *fit, nvrtc_library *nvrtc) {
    TRY(open_component(COMPONENT_NVRTC, fit, &nvrtc->library));
    const char *missing = NULL;
    NVRTC_SYMBOLS(AS_LOAD)
    if (!missing) return KILN_OK;
    return fail(KILN_ERROR_UNSUPPORTED, cause("%s has no function %s", nvrtc->library.path, missing),
                "Reinstall NVRTC.");
}

/* The newest card that it knows and that is not above this one. Releases before 11.2 do not say, and all of
 * those know 7.0 and what is below. */
static int choose_capability(const nvrtc_library *nvrtc, int capability) {
    int known[128], count = 0, chosen = 0;
    if (!nvrtc->count_cards || !nvrtc->list_cards || nvrtc->count_cards(&count) ||
        count > (int)COUNT_OF(known) || nvrtc->list_cards(known))
        return (int)smaller(capability, 70);
    for (int i = 0; i < count; i++)
        if (known[i] <= capability && known[i] > chosen) chosen = known[i];
    return chosen ? chosen : capability;
}

static kiln_status fetch(nvrtc_program program, nvrtc_size_getter *get_size, nvrtc_getter *get, text *out) {
    size_t bytes = 0;
    if (get_size(program, &bytes)) bytes = 0;
    char *content = allocate(bytes + 1);
    if (!content) return KILN_ERROR_MEMORY;
    if (bytes && !get(program, content)) append_bytes(out, content, bytes);
    free(content);
    return text_status(out);
}

static kiln_status report_failure(const nvrtc_library *nvrtc, nvrtc_program program, int result) {
    text log = {0};
    if (program) (void)fetch(program, nvrtc->get_log_size, nvrtc->get_log, &log);
    bool is_in_input = result == NVRTC_COMPILATION || result == NVRTC_INVALID_OPTION;
    const char *said = cause("%s failed with code %d:\n%s", nvrtc->library.path, result, text_string(&log));
    free_text(&log);
    if (is_in_input) return fail(KILN_ERROR_SYNTAX, said, "Correct the CUDA C, or the flags.");
    if (result == NVRTC_OUT_OF_MEMORY)
        return fail(KILN_ERROR_MEMORY, said, "Free some of the host's memory.");
    return fail(KILN_ERROR_UNSUPPORTED, said,
                "Check that libnvrtc-builtins of the same release lies beside it.");
}

/* A cubin is preferred, because a driver refuses PTX from a later release than its own. */
static kiln_status compile(const machine_fit *fit, const char *source, const char **flags, int count,
                           text *image) {
    nvrtc_library nvrtc;
    TRY(open_nvrtc(fit, &nvrtc));
    int capability = choose_capability(&nvrtc, fit->capability);
    bool makes_cubin = capability == fit->capability && nvrtc.get_cubin_size && nvrtc.get_cubin;
    char architecture[40];
    snprintf(architecture, sizeof architecture, "--gpu-architecture=%s_%d", makes_cubin ? "sm" : "compute",
             capability);
    flags[0] = architecture;

    nvrtc_program program = NULL;
    int result = nvrtc.create(&program, source, "source.cu", 0, NULL, NULL);
    if (!result) result = nvrtc.compile(program, count, flags);
    flags[0] = NULL;
    kiln_status status = result ? report_failure(&nvrtc, program, result) : KILN_OK;
    if (!result && makes_cubin) status = fetch(program, nvrtc.get_cubin_size, nvrtc.get_cubin, image);
    if (status == KILN_OK && !image->length)
        status = fetch(program, nvrtc.get_ptx_size, nvrtc.get_ptx, image);
    if (program) nvrtc.destroy(&program);
    return status;
}

typedef struct {
    const machine_fit *fit;
    const char *source, **flags;
    int count;
    text *image;
} compilation;

static kiln_status compile_job(void *context) {
    const compilation *job = context;
    return compile(job->fit, job->source, job->flags, job->count, job->image);
}

/* Releases from 11.7 to 12.6.2 leave the locale changed. */
kiln_status compile_with_nvrtc(const machine_fit *fit, const char *source, const char *const *flags,
                               text *image) {
    const char *all_flags[1 + MOST_FLAGS];
    int count = 1;
    for (; flags && *flags; flags++) {
        if (count > MOST_FLAGS)
            return fail(KILN_ERROR_VALUE, cause("NVRTC is given more than %d flags", MOST_FLAGS),
                        "End the list of flags with NULL.");
        all_flags[count++] = *flags;
    }
    text of_process = {0};
    append(&of_process, "%s", setlocale(LC_ALL, NULL));
    TRY(text_status(&of_process));
    locale_t of_thread = uselocale((locale_t)0);
    kiln_status status =
        run_on_large_stack(compile_job, &(compilation){fit, source, all_flags, count, image});
    uselocale(of_thread);
    if (strcmp(setlocale(LC_ALL, NULL), of_process.data) != 0) (void)setlocale(LC_ALL, of_process.data);
    free_text(&of_process);
    return status;
}
