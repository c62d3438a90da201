/* Points in a stream's work, which can be waited for and timed. */
#ifndef KILN_DEVICE_EVENTS_H
#define KILN_DEVICE_EVENTS_H

#include "device/device.h"

typedef struct {
    stream *on;
    native_event native; /* NULL on a device whose work is done when its calls return... */
    double seconds;      /* ...where the host's clock tells the time. */
} event;

kiln_status record_timed_event(stream *on, event *recorded);
void release_timed_event(const event *unneeded);
/* It leaves a failed check for a wait on the stream to report. */
kiln_status await_event(const event *awaited);
/* Of two events of one device that have been reached. */
kiln_status seconds_between(const event *first, const event *second, double *seconds);

#endif
