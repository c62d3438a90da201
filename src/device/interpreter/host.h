/* What the back ends that interpret have in common. Their work is done when the call that starts it returns.
 */
#ifndef KILN_DEVICE_INTERPRETER_HOST_H
#define KILN_DEVICE_INTERPRETER_HOST_H

#include "device/interpreter/interpreter.h"

enum { DEVICE_ALIGNMENT = 256 };

device_abilities host_abilities(const char *name, int subgroup_width);
kiln_status count_one_device(int *count);
/* Refuses more than the machine has, which the system might grant and then kill the process for using. */
kiln_status allocate_on_host(size_t bytes, device_address *address);

kiln_status record_no_event(native_stream on, native_event *recorded);
kiln_status wait_for_no_event(native_stream on, native_event awaited);
void release_no_event(native_event unneeded);

#endif
