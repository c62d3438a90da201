#include "check.h"

#include <hipfft/hipfft.h>

#include "libs/fft/cufft_declarations.h"

HIPFFT_FUNCTIONS(CHECK_FUNCTION)
HIPFFT_CONSTANTS(CHECK_CONSTANT)
