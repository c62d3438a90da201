#ifndef KILN_TEXT_H
#define KILN_TEXT_H

#include "types.h"

#endif
