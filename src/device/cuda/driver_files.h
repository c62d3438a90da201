/* The parts of NVIDIA's driver on this machine: its kernel module, and the copies of its libraries. */
#ifndef KILN_DEVICE_CUDA_DRIVER_FILES_H
#define KILN_DEVICE_CUDA_DRIVER_FILES_H

#include "base/library_file.h"

/* Unknown if no module is loaded. */
release read_module_release(arena *memory);
/* As `inspect_library`, but the release is the driver's or unknown, never the 1 of libcuda.so.1. */
bool inspect_driver_file(arena *memory, const char *path, const char *origin, library_file *file);
/* Every distinct file of that name: on the loader's path, then where WSL and containers put the driver. */
library_files list_driver_files(arena *memory, const char *name);

#endif
