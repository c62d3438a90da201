/* A hiprtc and comgr whose code is the name of the chip and the source. Like the real one, it ends the
 * process when it does not know the chip, and before ROCm 6 it refuses the flag that drops the built-in
 * header. */
#include "hip/properties.h"

#include <stdio.h>
#include <stdlib.h>

/* NOLINTBEGIN(misc-unused-parameters): the real library fixes the signatures. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define ISA "amdgcn-amd-amdhsa--"
static const char *const known[] = {ISA "gfx906",  ISA "gfx90a",  ISA "gfx1030",      ISA "gfx1031",
                                    ISA "gfx1036", ISA "gfx1100", ISA "gfx11-generic"};
enum { KNOWN_COUNT = sizeof known / sizeof *known };

typedef struct {
    const char *source;
    char *code;
} program;

int amd_comgr_get_isa_count(size_t *count) { return *count = KNOWN_COUNT, 0; }
int amd_comgr_get_isa_name(size_t index, const char **name) { return *name = known[index], 0; }

int hiprtcCreateProgram(void **made, const char *source, const char *name, int header_count,
                        const char **headers, const char **header_names) {
    program *p = *made = malloc(sizeof *p);
    if (p) *p = (program){source, NULL};
    return p ? 0 : HIPRTC_ERROR_OUT_OF_MEMORY;
}

int hiprtcDestroyProgram(void **unneeded) {
    free(((program *)*unneeded)->code);
    free(*unneeded);
    return 0;
}

int hiprtcCompileProgram(void *compiled, int count, const char **flags) {
    program *p = compiled;
#ifdef IS_BEFORE_6
    for (int i = 0; i < count; i++)
        if (!strcmp(flags[i], "--hiprtc-no-builtin-header")) return HIPRTC_ERROR_COMPILATION;
#endif
    const char *chip = strchr(flags[0], '=') + 1;
    for (int i = 0; i < KNOWN_COUNT; i++)
        if (!strcmp(known[i] + strlen(ISA), chip)) return asprintf(&p->code, "%s\n%s", chip, p->source) < 0;
    abort();
}

int hiprtcGetProgramLogSize(void *p, size_t *bytes) { return *bytes = 0, 0; }
int hiprtcGetProgramLog(void *p, char *log) { return 0; }
int hiprtcGetCodeSize(void *p, size_t *bytes) { return *bytes = strlen(((program *)p)->code) + 1, 0; }

int hiprtcGetCode(void *p, char *code) {
    memcpy(code, ((program *)p)->code, strlen(((program *)p)->code) + 1);
    return 0;
}

/* NOLINTEND(misc-unused-parameters) */
