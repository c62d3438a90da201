/* Libraries that are opened when first needed, so that their absence disables only what needs them. */
#ifndef KILN_BASE_SHARED_LIBRARY_H
#define KILN_BASE_SHARED_LIBRARY_H

#include "base/common.h"

#include <limits.h>

/* One that has been put to work stays open, as it may have started threads. */
typedef struct {
    void *handle;
    char path[PATH_MAX]; /* Of the file that was opened, with links followed. */
} shared_library;

/* `name` is a path, or a file name for the loader to search for. KILN_ERROR_FILE has the loader's reason. */
kiln_status open_shared_library(const char *name, shared_library *library);
/* For one that proved unfit. Until it is gone, whoever asks the loader for its name gets it. */
void close_shared_library(shared_library *unwanted);

/* Sets the function pointer at `field`, to NULL if there is no such symbol, and says whether there is. */
bool find_function(const shared_library *library, const char *symbol, void *field);

#endif
