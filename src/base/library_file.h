/* What can be told of a shared library or a tool without loading it. */
#ifndef KILN_BASE_LIBRARY_FILE_H
#define KILN_BASE_LIBRARY_FILE_H

#include "base/arena.h"
#include "base/release.h"

typedef enum {
    FILE_LOADABLE,
    FILE_STUB,            /* Only for linking against. */
    FILE_WRONG_ELF_CLASS, /* Or for another processor. */
    FILE_BROKEN           /* Unreadable, a dangling link, cut short, or not an ELF file. */
} file_kind;

typedef struct {
    const char *path;      /* As it was found. */
    const char *real_path; /* With links followed, if they lead anywhere. */
    const char *origin;    /* What led there: "LD_LIBRARY_PATH", "ld.so.cache", "CUDA_HOME"... */
    file_kind kind;
    int elf_bits;    /* 32 or 64; 0 if it is not an ELF file. */
    release release; /* From the name of the real file. */
    const char
        *problem; /* Completes "the file ...": "is a 32-bit x86 file, and ...". NULL if it is loadable. */
} library_file;
typedef ARENA_LIST(library_file) library_files;

/* False if there is nothing at `path`. */
bool inspect_library(arena *memory, const char *path, const char *origin, library_file *file);

#endif
