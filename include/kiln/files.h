#ifndef KILN_FILES_H
#define KILN_FILES_H

#include "types.h"

#endif
