/* Which libcuda to load. The loader would take the first that it meets, even a stub or a copy that does not
 * suit the kernel module, so Kiln walks the same path and judges each file before loading any. */
#ifndef KILN_DEVICE_CUDA_DISCOVERY_H
#define KILN_DEVICE_CUDA_DISCOVERY_H

#include "base/library_file.h"
#include "base/system_files.h"

typedef enum {
    DRIVER_FIT, /* Nothing is known against it. A forward-compatibility copy can be fit. */
    DRIVER_STUB,
    DRIVER_WRONG_ELF_CLASS,
    DRIVER_BROKEN,           /* It cannot be read or loaded, or lacks a function that Kiln needs. */
    DRIVER_TOO_OLD,          /* Older than the kernel module. */
    DRIVER_UNSUPPORTED_CARD, /* Newer than the kernel module, on a card that does not allow that. */
    DRIVER_MISMATCHED,       /* It refused the kernel module when it was tried. */
    DRIVER_NOT_FOR_WSL       /* Linux's own, where only Windows' reaches the GPU. */
} driver_verdict;

typedef struct {
    library_file file;
    driver_verdict verdict;
    const char *objection; /* Completes "the file ...". NULL if it is fit. */
    bool is_proven;        /* It matches the kernel module, or the cards are known to allow it. */
} driver_candidate;

typedef struct {
    release module; /* Of the kernel module. Unknown if none is loaded. */
    bool is_wsl;
    /* KILN_CUDA_DRIVER's file, then the one that the process has loaded, then all others in the loader's
     * order. Each real file is here once. Those before `chosen` were passed over. */
    ARENA_LIST(driver_candidate) candidates;
    /* The first that is pinned, loaded or fit; failing that, the first that can be loaded, so that its own
     * error is heard. NULL if there is none. */
    driver_candidate *chosen;
    const char *pin; /* KILN_CUDA_DRIVER, or NULL. */
    bool was_loaded; /* The process had loaded `chosen` before Kiln looked. */
} driver_discovery;

/* These are called inside `with_arena`, load no libcuda, and set no error. Facts are read under the system
 * root. NVML is asked about the cards only if the files leave the choice open. */
void discover_driver(arena *memory, driver_discovery *found);
/* Records what trying `chosen` showed, and chooses the next that is fit. False, with the choice unchanged,
 * if there is none or the choice is not Kiln's to make. */
bool reject_driver(driver_discovery *found, driver_verdict verdict, const char *objection);
bool has_spare_driver(const driver_discovery *found);

/* The libnvidia-ptxjitcompiler that `driver` will get: the one beside it, else the loader's. */
bool find_jit_compiler(arena *memory, const driver_candidate *driver, library_file *found);
/* The libraries beside `chosen` that it asks the loader for by name, but for which the loader would find
 * another release or nothing. Loading them first, in this order, makes them the ones that it gets. */
string_list list_hidden_companions(arena *memory, const driver_discovery *found);

#endif
