/* Matrix Market files. */
#ifndef KILN_IO_MATRIX_MARKET_H
#define KILN_IO_MATRIX_MARKET_H

#include "base/common.h"

/* To an open file, which `name` stands for in messages. */
kiln_status write_matrix_market(kiln_array *a, int descriptor, const char *name);

#endif
