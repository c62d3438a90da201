/* Searching on nodes. */
#ifndef KILN_ARRAY_SEARCHING_H
#define KILN_ARRAY_SEARCHING_H

#include "routines/search.h"

#endif
