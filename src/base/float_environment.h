/* A caller may flush subnormals, as any program linked with -ffast-math does, or round another way, or trap.
 * Kiln computes in the default environment, and then puts the caller's back. */
#ifndef KILN_BASE_FLOAT_ENVIRONMENT_H
#define KILN_BASE_FLOAT_ENVIRONMENT_H

#ifdef __x86_64__

/* One register holds all that matters. The C library's way is many times slower: it saves the x87 unit. */
typedef unsigned float_environment;

static inline float_environment enter_default_floats(void) {
    enum { DEFAULT_CONTROLS = 0x1f80, EXCEPTION_FLAGS = 0x3f };
    float_environment callers = __builtin_ia32_stmxcsr();
    if ((callers & ~(unsigned)EXCEPTION_FLAGS) != DEFAULT_CONTROLS) __builtin_ia32_ldmxcsr(DEFAULT_CONTROLS);
    return callers;
}

static inline void restore_floats(const float_environment *callers) {
    if (__builtin_ia32_stmxcsr() != *callers) __builtin_ia32_ldmxcsr(*callers);
}

#else

#include <fenv.h>

typedef fenv_t float_environment;

static inline float_environment enter_default_floats(void) {
    float_environment callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    return callers;
}

static inline void restore_floats(const float_environment *callers) { fesetenv(callers); }

#endif

/* Holds until the end of the block. */
#define WITH_DEFAULT_FLOATS \
    __attribute__((cleanup(restore_floats), unused)) float_environment callers_floats = enter_default_floats()

#endif
