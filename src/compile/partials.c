#include "compile/partials.h"

#include "base/heap.h"
#include "compile/library.h"
#include "ir/derive/derive.h"

#include <stdatomic.h>

typedef struct known_partial {
    struct known_partial *next;
    const ir_function *of;
    int parameter;
    arena memory;
    ir_function *function;
} known_partial;

/* It only grows, so it needs no lock. Threads that meet may each add an equal entry. */
static _Atomic(known_partial *) known_partials;

kiln_status find_partial_derivative(const ir_function *function, int parameter, const ir_function **partial) {
    known_partial *found = atomic_load(&known_partials);
    while (found && (found->of != function || found->parameter != parameter)) found = found->next;
    if (!found) {
        if (!(found = allocate(sizeof *found))) return KILN_ERROR_MEMORY;
        *found = (known_partial){.of = function, .parameter = parameter};
        kiln_status status = ir_derive_function(&found->memory, function,
                                                &(ir_environment){.find_function = find_library_function},
                                                parameter, &found->function);
        if (status != KILN_OK) {
            free_arena(&found->memory);
            free(found);
            return status;
        }
        while (!atomic_compare_exchange_weak(&known_partials, &found->next, found)) continue;
    }
    *partial = found->function;
    return KILN_OK;
}
