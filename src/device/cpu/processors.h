/* What the process has of the machine's processors. */
#ifndef KILN_DEVICE_CPU_PROCESSORS_H
#define KILN_DEVICE_CPU_PROCESSORS_H

#include "base/text.h"

enum { MOST_THREADS = 1024 };

/* Those of the calling thread's affinity mask, or fewer if a cgroup's quota would not keep them busy. */
int usable_processor_count(void);
/* The processors' worth of time that the process's cgroups allow, rounded up; 0 if they set no limit. */
int cgroup_processor_limit(void);
/* KILN_THREADS, or 0 if it is not set. */
kiln_status read_thread_setting(int *count);

/* Text that differs between two machines if code tuned for one might not run on the other. */
void describe_processor(text *out);

#endif
