#include "base/settings.h"

#include <stdlib.h>

const char *setting(const char *name) {
    /* A set-user-id program must not let its caller choose which code is loaded. */
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}
