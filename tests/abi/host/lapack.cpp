#include "check.h"

#define lapack_complex_float float _Complex
#define lapack_complex_double double _Complex
#define LAPACK_COMPLEX_CUSTOM
#include <lapack.h>

#include "libs/solvers/lapack_lists.h"

LAPACK_FUNCTIONS(CHECK_FUNCTION)
