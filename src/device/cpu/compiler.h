/* The host's C compiler: `cc`, or the command in KILN_CC. */
#ifndef KILN_DEVICE_CPU_COMPILER_H
#define KILN_DEVICE_CPU_COMPILER_H

#include "base/system_files.h"
#include "base/text.h"

typedef struct {
    const char *command; /* As the user gave it. */
    string_list words;   /* The program's path, and its own options. */
} host_compiler;

/* It runs nothing. Call it inside `with_arena`. */
kiln_status find_host_compiler(arena *memory, host_compiler *found);
/* Text that changes if the compiler, or the way that it is called, does. */
void describe_compiler(arena *memory, const host_compiler *compiler, text *out);
/* Fills `object`, which is empty, with a shared object for this processor. */
kiln_status compile_for_host(const host_compiler *compiler, const text *source, text *object);

#endif
