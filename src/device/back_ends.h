/* Every back end, in the order in which devices are listed and tried. */
#ifndef KILN_DEVICE_BACK_ENDS_H
#define KILN_DEVICE_BACK_ENDS_H

#include "device/back_end.h"

enum { MAX_BACK_ENDS = 8 };

/* GPUs come first, and NULL ends them. A test that defines its own list replaces this one. */
extern const back_end *const back_ends[MAX_BACK_ENDS + 1];

#endif
