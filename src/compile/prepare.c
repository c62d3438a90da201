/* From a kernel as it was built to one that an emitter or the interpreter takes. */
#include "base/error.h"
#include "base/program.h"
#include "compile/checks.h"
#include "compile/fast_math.h"
#include "compile/library.h"
#include "ir/optimise.h"

static bool save_source(const ir_function *source, char path[PATH_MAX]) {
    text printed = {0};
    ir_print(&printed, source);
    kiln_status status = write_temporary_file("kiln-ir", &printed, path);
    free_text(&printed);
    return status == KILN_OK;
}

static kiln_status report_fault(const ir_function *source, const char *stage) {
    saved_error fault;
    save_error(&fault);
    char path[PATH_MAX];
    bool saved = save_source(source, path);
    return fail_internally(cause("kernel %s, %s the passes: %s; %s%s", source->name, stage, fault.cause,
                                 saved ? "its IR is saved in " : "its IR could not be saved",
                                 saved ? path : ""));
}

static kiln_status lower_checks_in(arena *memory, void *prepared) {
    (void)memory;
    lower_checks(prepared);
    return KILN_OK;
}

static kiln_status run_passes(arena *memory, const ir_function *source, const target_description *target,
                              prepared_kernel *prepared) {
    ir_environment environment = {target->subgroup_width, find_library_function};
    if (source->code.fast_math) {
        TRY(relax_arithmetic(memory, &source));
        if (target->language == TARGET_PTX) environment.find_function = find_unless_ptx_approximates;
    }
    TRY(ir_optimise(memory, source, &environment, &prepared->function));
    TRY(with_arena(memory, lower_checks_in, prepared));
    return ir_verify(prepared->function);
}

kiln_status prepare_kernel(arena *memory, const ir_function *source, const target_description *target,
                           prepared_kernel *prepared) {
    *prepared = (prepared_kernel){0};
    kiln_status status = ir_verify(source);
    const char *stage = status == KILN_OK ? "in" : "before";
    if (status == KILN_OK) status = run_passes(memory, source, target, prepared);
    return status == KILN_ERROR_INTERNAL ? report_fault(source, stage) : status;
}
