/* Arrays from nested tuples of numbers and arrays. */
#ifndef KILN_ARRAY_LITERALS_H
#define KILN_ARRAY_LITERALS_H

#include "graph/build.h"

/* It is on the device of its arrays, else on `owner`, else on the current one. Other threads run meanwhile.
 */
node *build_literal(kiln_arg nested, kiln_dtype dtype, device *owner);

#endif
