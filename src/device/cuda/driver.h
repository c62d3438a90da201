/* NVIDIA's driver, opened at run time. */
#ifndef KILN_DEVICE_CUDA_DRIVER_H
#define KILN_DEVICE_CUDA_DRIVER_H

#include "base/shared_library.h"
#include "device/cuda/declarations.h"
#include "device/cuda/discovery.h"

/* CUDA 10.2, which driver 440 provides. */
enum { LEAST_CUDA_VERSION = 10020 };

#define CUDA_AS_CONSTANT(name, value, vendors_name) name = (value),
enum { CUDA_CONSTANTS(CUDA_AS_CONSTANT) };

/* A function's symbol is kept beside it, for the message if it fails. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a declaration. */
#define CUDA_AS_FIELD(field, symbol, version, parameters) \
    cuda_result(*field) parameters;                       \
    const char *field##_symbol;
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct {
    driver_discovery discovery; /* With what trying the candidates showed. */
    shared_library library;
    int version; /* Of CUDA: 12040 is 12.4. */
    int device_count;
    CUDA_SYMBOLS(CUDA_AS_FIELD)
} cuda_driver;

/* Filled by `start_cuda`. */
extern cuda_driver cuda;

/* Opens and initialises the driver, once. A failure is repeated for ever, because the driver's own later
 * answers would only be symptoms of it. A machine with no NVIDIA GPU succeeds, with no devices. */
kiln_status start_cuda(void);
/* Whether this process is a child of the one that started the driver, and so cannot use it. */
bool cuda_is_forked(void);

#endif
