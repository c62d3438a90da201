#include "check.h"

#include <cublas_v2.h>

#include "libs/cuda_types.h"
#include "libs/gpu_blas.h"

#define CHECK_TYPE(dtype, name, value) CHECK_CONSTANT(name, value)
CUBLAS_FUNCTIONS(CHECK_FUNCTION)
CUBLAS_CONSTANTS(CHECK_CONSTANT)
CUDA_TYPES(CHECK_TYPE)
