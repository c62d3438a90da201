#include "check.h"

#include <cutensor.h>

#include "libs/cutensor.h"

#define CHECK_VARIABLE(name) static_assert(std::is_pointer_v<decltype(name)>, #name " is no pointer");
CUTENSOR_FUNCTIONS(CHECK_FUNCTION)
CUTENSOR_VARIABLES(CHECK_VARIABLE)
CUTENSOR_CONSTANTS(CHECK_CONSTANT)
