/* The profiler, as the layers above see it. */
#ifndef KILN_PROFILE_PROFILE_H
#define KILN_PROFILE_PROFILE_H

#include "device/commands.h"

static inline bool is_profiling(void) {
    return atomic_load_explicit(&current_observer, memory_order_relaxed) != NULL;
}

/* Obeys KILN_PROFILE. Only the first call does anything. */
void follow_profile_setting(void);

/* For this thread's next command. Without it, a command is taken to move all of the buffers that it uses. */
void caption_next_command(const char *caption, int64_t bytes);

#endif
