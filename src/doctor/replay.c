#include "doctor/examination.h"

#include "compile/reproducer.h"
#include "device/device.h"

#include <string.h>

static kiln_status emit_and_discard(const prepared_kernel *prepared, const target_description *target) {
    text code = {0};
    kiln_status status = emit_kernel(prepared, target, &code);
    free_text(&code);
    return status;
}

kiln_status replay_reproducer(arena *memory, const char *path, const char **outcome) {
    ir_function *source;
    target_description target;
    prepared_kernel prepared;
    TRY(read_reproducer(path, memory, &source, &target));
    TRY(prepare_kernel(memory, source, &target, &prepared));
    TRY(with_reproducer(emit_and_discard(&prepared, &target), source, &target, "while loading"));

    device *loader;
    bool is_host = target.language == TARGET_INTERPRETER || target.language == TARGET_C;
    TRY(is_host ? find_device(target.name, &loader) : current_device(&loader));
    bool can_load = !strcmp(abilities_of(loader)->target.name, target.name);
    kernel *loaded;
    if (can_load) TRY(find_kernel(loader, source, &loaded));
    *outcome = arena_format(
        memory, "kernel %s compiles for %s without a fault, and %s %s", source->name, target.name,
        can_load ? "loads on" : "was not loaded, as that is not the target of", device_name(loader));
    return KILN_OK;
}
