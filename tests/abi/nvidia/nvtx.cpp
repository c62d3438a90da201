#include "check.h"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include "profile/tools.h"

NVTX_FUNCTIONS(CHECK_FUNCTION)
