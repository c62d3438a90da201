#include "base/shared_library.h"

#include "base/error.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

kiln_status open_shared_library(const char *name, shared_library *library) {
    library->handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (!library->handle)
        return fail(KILN_ERROR_FILE, cause("%s", dlerror()),
                    "Install the library, or add its folder to LD_LIBRARY_PATH.");
    struct link_map *loaded;
    if (dlinfo(library->handle, RTLD_DI_LINKMAP, &loaded) != 0 || !realpath(loaded->l_name, library->path))
        snprintf(library->path, sizeof library->path, "%s", name);
    return KILN_OK;
}

void close_shared_library(shared_library *unwanted) {
    if (unwanted->handle) dlclose(unwanted->handle);
    unwanted->handle = NULL;
}

bool find_function(const shared_library *library, const char *symbol, void *field) {
    void *address = dlsym(library->handle, symbol);
    /* ISO C has no cast from void * to a function pointer. */
    memcpy(field, &address, sizeof address);
    return address != NULL;
}
