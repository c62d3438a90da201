#include "check.h"

#include <cuda.h>

/* Newer headers send these names to other symbols, and Kiln asks for the original ones. */
#undef cuDeviceGetUuid
#undef cuEventElapsedTime

#include "device/cuda/declarations.h"

#define CHECK_SYMBOL(field, symbol, version, parameters) \
    CHECK_FUNCTION(cuda_result, symbol, OPTIONAL, parameters)
CUDA_SYMBOLS(CHECK_SYMBOL)
#define CHECK_NAMED(ours, value, theirs) CHECK_CONSTANT(theirs, value)
CUDA_CONSTANTS(CHECK_NAMED)
