/* A launch inside a function that is being differentiated. Use these inside a public call. */
#ifndef KILN_KERNEL_LAUNCH_RULES_H
#define KILN_KERNEL_LAUNCH_RULES_H

#include "kernel/launch.h"

bool is_launch_differentiated(const binding *bound);
/* Runs it as an operation from the old values of its arrays to the new values of the writable ones. */
kiln_status record_launch(bound_launch *launch);

#endif
