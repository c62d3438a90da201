/* Chooses the emitter for a target. */
#include "compile/compile.h"
#include "emit/c/host.h"
#include "emit/hip.h"
#include "emit/ptx.h"

kiln_status emit_kernel(const prepared_kernel *prepared, const target_description *target, text *out) {
    if (target->language == TARGET_PTX) return emit_ptx(prepared->function, target, out);
    if (target->language == TARGET_HIP) return emit_hip(prepared->function, target, out);
    if (target->language == TARGET_C) return emit_host_c(prepared->function, target, out);
    ir_print(out, prepared->function);
    return text_status(out);
}
