/* x[index], for arrays and tuples. */
#ifndef KILN_EXPR_SUBSCRIPTS_H
#define KILN_EXPR_SUBSCRIPTS_H

#include "expr/values.h"

/* The result is owned, in the current scope, even after a failure. */
kiln_status read_subscript(kiln_arg x, kiln_arg index, kiln_arg *result);
kiln_status write_subscript(kiln_arg x, kiln_arg index, kiln_arg value);

#endif
