/* Give check.sh the folder of AMD's hipblas.h with -I, -D__HIP_PLATFORM_AMD__, and its release, as -DROCM=6.
 */
#include "check.h"

/* This header compiles as C++ only if it knows that it is. */
#define __cplusplus 201703L
#include <hipblas.h>

#include "libs/gpu_blas.h"

HIPBLAS_FUNCTIONS(CHECK_FUNCTION)
HIPBLAS_CONSTANTS(CHECK_CONSTANT)
#if ROCM >= 6
HIPBLAS_CONSTANTS_FROM_ROCM_6(CHECK_CONSTANT)
#endif
#if ROCM <= 6
HIPBLAS_CONSTANTS_UNTIL_ROCM_6(CHECK_CONSTANT)
#endif
