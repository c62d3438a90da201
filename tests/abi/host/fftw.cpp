#include "check.h"

#include <fftw3.h>

#include "libs/fft/fftw_declarations.h"

FFTW_FUNCTIONS(CHECK_FUNCTION, fftw)
FFTW_FUNCTIONS(CHECK_FUNCTION, fftwf)
FFTW_THREAD_FUNCTIONS(CHECK_FUNCTION, fftw)
FFTW_THREAD_FUNCTIONS(CHECK_FUNCTION, fftwf)
FFTW_CONSTANTS(CHECK_CONSTANT)

CHECK_SIZE(int64_t[3], fftw_iodim64)
CHECK_OFFSET(0, fftw_iodim64, n)
CHECK_OFFSET(8, fftw_iodim64, is)
CHECK_OFFSET(16, fftw_iodim64, os)
