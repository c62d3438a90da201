#include "check.h"

#include <hip/hiprtc.h>
#if __has_include(<amd_comgr/amd_comgr.h>)
#include <amd_comgr/amd_comgr.h>
#else
#include <amd_comgr.h>
#endif

#include "device/hip/declarations.h"

HIPRTC_FUNCTIONS(CHECK_FUNCTION)
HIPRTC_CONSTANTS(CHECK_CONSTANT)
COMGR_FUNCTIONS(CHECK_FUNCTION)
