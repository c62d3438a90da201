#include "check.h"

#include <cusparse.h>

#include "libs/sparse/cusparse_declarations.h"

CUSPARSE_FUNCTIONS(CHECK_FUNCTION)
CUSPARSE_CONSTANTS(CHECK_CONSTANT)
