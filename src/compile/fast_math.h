/* What a kernel gets that asks for fast math. */
#ifndef KILN_COMPILE_FAST_MATH_H
#define KILN_COMPILE_FAST_MATH_H

#include "ir/ir.h"

/* Replaces the kernel by a copy whose products are fused into the sums that use them, and whose f32
 * exponentials and logarithms are in base 2. It comes before linking, as the math library's own
 * arithmetic relies on each rounding. */
kiln_status relax_arithmetic(arena *memory, const ir_function **kernel);

/* As `find_library_function`, but finds NULL where PTX has an instruction. */
kiln_status find_unless_ptx_approximates(const char *name, const ir_function **found);

#endif
