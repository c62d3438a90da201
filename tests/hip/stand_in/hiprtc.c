/* hiprtc on NVRTC. It compiles the very text that Kiln gives AMD's compiler, after builtins.cuh, but for one
 * line.
 */
#include "../properties.h"
#include "nvidia.h"

#define NVRTC(...) FORWARD("libnvrtc", __VA_ARGS__)

enum { MOST_FLAGS = 300 };

typedef struct {
    char *source;
    void *compiled;
} program;

int amd_comgr_get_isa_count(size_t *count) {
    *count = 1;
    return 0;
}

int amd_comgr_get_isa_name(size_t index, const char **name) {
    *name = "amdgcn-amd-amdhsa--" STAND_IN_CHIP;
    return index != 0;
}

/* NOLINTNEXTLINE(misc-unused-parameters): Kiln passes no headers. */
int hiprtcCreateProgram(void **made, const char *source, const char *name, int header_count,
                        const char **headers, const char **header_names) {
    (void)name, (void)header_count, (void)headers, (void)header_names;
    program *p = calloc(1, sizeof *p);
    *made = p;
    if (!p || !(p->source = strdup(source))) return HIPRTC_ERROR_OUT_OF_MEMORY;
    /* No macro can turn clang's vectors into a struct. */
    char *vectors = strstr(p->source, "template <class T, int N> using vector");
    if (vectors) memset(vectors, ' ', strcspn(vectors, "\n"));
    return 0;
}

int hiprtcDestroyProgram(void **unneeded) {
    program *p = *unneeded;
    if (p->compiled) NVRTC(nvrtcDestroyProgram, (void **), &p->compiled);
    free(p->source);
    free(p);
    return 0;
}

/* Without a driver, code is still compiled, for an H100. */
static int card_capability(void) {
    enum { MAJOR = 75, MINOR = 76 };
    int parts[2] = {9, 0};
    for (int i = 0; i < 2 && open_nvidia_library("libcuda"); i++)
        FORWARD("libcuda", cuDeviceGetAttribute, (int *, int, int), &parts[i], i ? MINOR : MAJOR, 0);
    return 10 * parts[0] + parts[1];
}

/* NULL drops it. */
static const char *translate_flag(const char *flag) {
    static const char *const pairs[][2] = {{"-ffp-contract=off", "--fmad=false"},
                                           {"--hiprtc-no-builtin-header", "--minimal"},
                                           {"-nogpuinc", "--pre-include=" BUILTINS_FILE},
                                           {"-fno-strict-aliasing", NULL},
                                           {"--gpu-architecture=" STAND_IN_CHIP, NULL}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        if (!strcmp(flag, pairs[i][0])) return pairs[i][1];
    return flag;
}

int hiprtcCompileProgram(void *compiled, int count, const char **flags) {
    program *p = compiled;
    char architecture[32];
    snprintf(architecture, sizeof architecture, "-arch=sm_%d", card_capability());
    const char *translated[MOST_FLAGS] = {architecture, "-w", "--device-int128"};
    int total = 3;
    /* CUDA takes a bound on registers or on the group's size, but not both. */
    if (strstr(p->source, "amdgpu_num_vgpr")) translated[total++] = "-DHAS_BOUND_ON_REGISTERS";
    for (int i = 0; i < count; i++)
        if (translate_flag(flags[i])) translated[total++] = translate_flag(flags[i]);
    int result = NVRTC(nvrtcCreateProgram, (void **, const char *, const char *, int, void *, void *),
                       &p->compiled, p->source, "source.cu", 0, NULL, NULL);
    return result ? result
                  : NVRTC(nvrtcCompileProgram, (void *, int, const char **), p->compiled, total, translated);
}

#define FETCH(symbol, type, out) NVRTC(symbol, (void *, type), ((program *)p)->compiled, out)

int hiprtcGetProgramLogSize(void *p, size_t *bytes) { return FETCH(nvrtcGetProgramLogSize, size_t *, bytes); }
int hiprtcGetProgramLog(void *p, char *log) { return FETCH(nvrtcGetProgramLog, char *, log); }
int hiprtcGetCodeSize(void *p, size_t *bytes) { return FETCH(nvrtcGetCUBINSize, size_t *, bytes); }
int hiprtcGetCode(void *p, char *code) { return FETCH(nvrtcGetCUBIN, char *, code); }
