/* Debian 12 has no header for this. Give check.sh that of AMD's source, with -I and -D__HIP_PLATFORM_AMD__.
 */
#include "check.h"

#include <hipfft/hipfft.h>

#include "libs/fft/cufft_declarations.h"

HIPFFT_FUNCTIONS(CHECK_FUNCTION)
HIPFFT_CONSTANTS(CHECK_CONSTANT)
