#include "check.h"

#include <cufft.h>

#include "libs/fft/cufft_declarations.h"

CUFFT_FUNCTIONS(CHECK_FUNCTION)
CUFFT_CONSTANTS(CHECK_CONSTANT)
