/* Derivatives of functions of numbers. Thread-safe. */
#ifndef KILN_COMPILE_PARTIALS_H
#define KILN_COMPILE_PARTIALS_H

#include "ir/ir.h"

/* A function with the parameters and types of results of `function`, which gives the derivative of each
 * result with respect to one parameter. A complex number is two of either. Both functions last as long as the
 * process. */
kiln_status find_partial_derivative(const ir_function *function, int parameter, const ir_function **partial);

#endif
