/* From the C that emit/c/host.h describes to code that can be called, by way of the disk cache. */
#ifndef KILN_DEVICE_CPU_NATIVE_H
#define KILN_DEVICE_CPU_NATIVE_H

#include "emit/c/host.h"

/* It stays loaded as long as the process. */
typedef struct {
    host_entry run;
    size_t scratch_bytes; /* Without the shared memory that a launch adds. */
} native_code;

/* Leaves `loaded->run` NULL if the cache has nothing that loads, and it may not compile. */
kiln_status load_native_code(const text *source, bool may_compile, native_code *loaded);

/* Proves that code can be compiled, loaded and run, and leaves nothing in the cache. */
kiln_status try_host_compiler(void);

#endif
