/* Telling a user what a file is, when it is not what was asked for. */
#ifndef KILN_IO_FOREIGN_H
#define KILN_IO_FOREIGN_H

#include "base/common.h"

/* How much of a file's start it takes to tell. */
enum { TELLING_BYTES = 256 };

/* KILN_ERROR_FORMAT for a file that is not .npy, with what it seems to be and how to convert it. */
kiln_status fail_on_foreign_file(const char *path, const char *start, size_t length);

#endif
