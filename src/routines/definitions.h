/* Giving a template its types and constants. */
#ifndef KILN_ROUTINES_DEFINITIONS_H
#define KILN_ROUTINES_DEFINITIONS_H

#include "schedule/routine.h"

front_definition define_type(const char *name, kiln_dtype dtype);
front_definition define_number(const routine_planner *planning, const char *name, int64_t number);

/* The type in which a routine does arithmetic on such elements: themselves, or 32 bits if narrower. */
kiln_dtype arithmetic_dtype(kiln_dtype dtype);

#endif
