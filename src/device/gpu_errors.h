/* Failures that read the same for every vendor's GPU. */
#ifndef KILN_DEVICE_GPU_ERRORS_H
#define KILN_DEVICE_GPU_ERRORS_H

#include "device/back_end.h"
#include "device/findings.h"

/* Returns `status`. */
kiln_status fail_with_finding(const finding *root, kiln_status status);
kiln_status fail_after_fork(void);
/* Of a kernel that an image lacks. */
kiln_status fail_on_kernel_name(const char *name);
/* For the cause of a launch that failed. */
const char *describe_extents(const char *name, const launch_extents *extents);

#endif
