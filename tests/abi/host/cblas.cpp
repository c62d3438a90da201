#include "check.h"

#include <cblas.h>

#include "libs/cblas.h"

CBLAS_FUNCTIONS(CHECK_FUNCTION)
CBLAS_CONSTANTS(CHECK_CONSTANT)
