/* Existing CUDA code as a module, whose kernels kiln_launch starts on an NVIDIA GPU; or HIP code, on AMD's.
 *
 * `declarations` has a C prototype for each kernel that is launched. As for Kiln's own kernels, they say
 * which arrays are written, and arrays declared with extents have their shapes checked and supply those
 * extents:
 *
 *   "void saxpy(int n, float a, const float x[n], float y[n]);"
 *   kiln_launch(module, "saxpy", KILN_GRID(n), 2.5, x, y);
 *
 * A kernel gets row-major arrays, copied if need be, and the grid's last axis as x. Nothing checks its
 * accesses. Each function loads the code on the current device at once, and leaves `*module` NULL if it
 * fails. */
#ifndef KILN_EXISTING_H
#define KILN_EXISTING_H

#include "kernels.h"

/* An image is PTX, a cubin or a fat binary; for an AMD GPU, a code object or a bundle of them. It is copied.
 */
KILN_API kiln_status kiln_module_from_image(const void *image, size_t bytes, const char *declarations,
                                            kiln_module **module) KILN_CHECKED;
KILN_API kiln_status kiln_module_from_image_file(const char *path, const char *declarations,
                                                 kiln_module **module) KILN_CHECKED;

/* Compiles CUDA C with NVRTC, or on an AMD GPU with hiprtc, for the current device's card. `flags` is NULL,
 * or ends with NULL. */
KILN_API kiln_status kiln_module_from_cuda(const char *source, const char *const *flags,
                                           const char *declarations, kiln_module **module) KILN_CHECKED;

#endif
