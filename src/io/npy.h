/* .npy data on a file that is already open, such as standard input or output. `name` is for messages. */
#ifndef KILN_IO_NPY_H
#define KILN_IO_NPY_H

#include "base/common.h"

/* Reads exactly one array, so that another may follow it. */
kiln_array *read_npy(int descriptor, const char *name);
kiln_status write_npy(kiln_array *a, int descriptor, const char *name);

#endif
