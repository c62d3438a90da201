/* The stand-in is a ROCm for tests alone, whose libraries pass their work to NVIDIA's, so that the `hip` back
 * end runs on an NVIDIA GPU. Each NAME.c here becomes libNAME.so. Streams, events and addresses are CUDA's
 * own, and the primary context is current while Kiln is on the device. */
#ifndef KILN_TEST_STAND_IN_NVIDIA_H
#define KILN_TEST_STAND_IN_NVIDIA_H

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

typedef void (*any_function)(void);

/* `stem` is such as "libcublas". NULL if it is not installed. */
static inline void *open_nvidia_library(const char *stem) {
    static const char *const folders[] = {"", "/usr/local/cuda/lib64/"};
    static const char *const endings[] = {".1", "", ".13", ".12", ".11"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        for (size_t j = 0; j < sizeof endings / sizeof *endings; j++) {
            char path[128];
            snprintf(path, sizeof path, "%s%s.so%s", folders[i], stem, endings[j]);
            void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
            if (library) return library;
        }
    return NULL;
}

static inline any_function find_nvidia_function(_Atomic(void *) *kept, const char *stem, const char *symbol) {
    union {
        void *address;
        any_function function;
    } found = {*kept};
    if (found.address) return found.function;
    void *library = open_nvidia_library(stem);
    *kept = found.address = library ? dlsym(library, symbol) : NULL;
    if (found.address) return found.function;
    fprintf(stderr, "The stand-in for ROCm needs %s of NVIDIA's %s.\n", symbol, stem);
    abort();
}

/* Calls a function of NVIDIA's that has these types of parameters, in brackets, and gives an int. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `parameters` is part of a type. */
#define FORWARD(stem, symbol, parameters, ...)                                        \
    __extension__({                                                                   \
        static _Atomic(void *) kept;                                                  \
        ((int(*) parameters)find_nvidia_function(&kept, stem, #symbol))(__VA_ARGS__); \
    })
/* NOLINTEND(bugprone-macro-parentheses) */

/* The chip that the card passes for, which has waves of 32 threads. */
#define STAND_IN_CHIP "gfx1100"

#endif
