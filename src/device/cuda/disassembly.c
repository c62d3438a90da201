#include "device/cuda/tools.h"

#include "base/files.h"
#include "base/program.h"

#include <unistd.h>

static kiln_status disassemble_file(const char *cubin, text *out) {
    char nvdisasm[PATH_MAX];
    TRY(locate_component(COMPONENT_NVDISASM, &(machine_fit){0}, nvdisasm));
    return run_tool((const char *[]){nvdisasm, "--print-code", "--print-line-info", cubin, NULL}, out);
}

kiln_status disassemble_cubin(const text *cubin, text *out) {
    char path[PATH_MAX];
    TRY(write_temporary_file("kiln-cubin", cubin, path));
    kiln_status status = disassemble_file(path, out);
    unlink(path);
    return status;
}

static kiln_status assemble_file(const char *ptx, const char *architecture, const char *cubin) {
    char ptxas[PATH_MAX];
    TRY(locate_component(COMPONENT_PTXAS, &(machine_fit){0}, ptxas));
    text warnings = {0};
    kiln_status status =
        run_tool((const char *[]){ptxas, "-arch", architecture, "-o", cubin, ptx, NULL}, &warnings);
    free_text(&warnings);
    return status;
}

kiln_status disassemble_ptx(const text *ptx, const char *architecture, text *out) {
    char ptx_path[PATH_MAX], cubin_path[PATH_MAX];
    TRY(write_temporary_file("kiln-cubin", &(text){0}, cubin_path));
    kiln_status status = write_temporary_file("kiln-ptx", ptx, ptx_path);
    if (status == KILN_OK) {
        status = assemble_file(ptx_path, architecture, cubin_path);
        unlink(ptx_path);
    }
    if (status == KILN_OK) status = disassemble_file(cubin_path, out);
    unlink(cubin_path);
    return status;
}
