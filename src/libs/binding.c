#include "libs/binding.h"

#include "base/heap.h"
#include "base/letters.h"
#include "base/log.h"

#include <stdio.h>

static bool are_own_kernels_preferred;
static int bound_count;

void prefer_own_kernels(bool is_preferred) { are_own_kernels_preferred = is_preferred; }

int count_bound_libraries(void) { return bound_count; }

static kiln_status open_and_bind(library_binding *binding, const device *user) {
    const char *name = component_rows[binding->library].name;
    TRY(open_component(binding->library, &abilities_of(user)->library_fit, &binding->opened));
    const char *missing = bind_symbols(&binding->opened, binding->symbols, binding->symbol_count);
    if (!missing) return binding->complete ? binding->complete(binding, user) : KILN_OK;
    return fail_as("library-mismatch", KILN_ERROR_UNSUPPORTED,
                   cause("%s has no function %s", binding->opened.path, missing),
                   remedy("Install a later release of %s.", name));
}

kiln_status bind_library(library_binding *binding, const device *user) {
    if (binding->is_bound) return KILN_OK;
    if (binding->failure) return raise_error(binding->failure);
    kiln_status status = open_and_bind(binding, user);
    binding->is_bound = status == KILN_OK;
    bound_count += binding->is_bound;
    /* A search takes milliseconds, so only one that ran out of memory is repeated. */
    if (status == KILN_OK || status == KILN_ERROR_MEMORY) return status;
    binding->failure = allocate(sizeof *binding->failure);
    if (!binding->failure) return KILN_ERROR_MEMORY;
    save_error(binding->failure);
    return status;
}

bool can_bind_library(library_binding *binding, const device *user) {
    if (are_own_kernels_preferred) return false;
    if (binding->is_bound || binding->failure) return binding->is_bound;
    error_checkpoint before;
    set_error_checkpoint(&before);
    if (bind_library(binding, user) != KILN_OK)
        log_message(KILN_LOG_INFO, "going without %s: %s", component_rows[binding->library].name,
                    kiln_last_error()->cause);
    return_to_error_checkpoint(&before);
    return binding->is_bound;
}

kiln_status open_beside(const library_binding *bound, const char *name, shared_library *opened) {
    const char *own = bound->opened.path;
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%.*s%s", (int)(file_name_of(own) - own), own, name);
    return open_shared_library(path, opened);
}

void *open_library_by_name(const char *name, const device *user) {
    for (component each = 0; each < COMPONENT_COUNT; each++) {
        const component_row *row = &component_rows[each];
        if (row->family == FAMILY_CUDA_TOOL || !is_same_word(name, row->name)) continue;
        library_binding binding = {.library = each};
        return open_and_bind(&binding, user) == KILN_OK ? binding.opened.handle : NULL;
    }
    fail(KILN_ERROR_NAME, cause("Kiln knows no library named \"%.64s\"", name),
         "Use a name that `kiln info` lists.");
    return NULL;
}
