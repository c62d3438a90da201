#include "check.h"

#include <nccl.h>

#include "../mpi/nccl.h"

NCCL_FUNCTIONS(CHECK_FUNCTION)
NCCL_CONSTANTS(CHECK_CONSTANT)
