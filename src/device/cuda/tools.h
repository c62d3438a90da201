/* The toolkit's compilers and its disassembler, where they are installed. None of them needs a GPU. */
#ifndef KILN_DEVICE_CUDA_TOOLS_H
#define KILN_DEVICE_CUDA_TOOLS_H

#include "base/finder.h"
#include "base/text.h"

/* Appends a cubin's SASS. */
kiln_status disassemble_cubin(const text *cubin, text *out);
/* Appends the SASS that ptxas makes for an architecture such as "sm_86". */
kiln_status disassemble_ptx(const text *ptx, const char *architecture, text *out);

/* CUDA C to a cubin for the card, or to PTX if NVRTC is older than the card. `flags` ends with NULL, or is
 * NULL. */
kiln_status compile_with_nvrtc(const machine_fit *fit, const char *source, const char *const *flags,
                               text *image);

#endif
