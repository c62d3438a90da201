/* Locks that a child process finds free, with what they guard whole: `fork` waits until it has them all. */
#ifndef KILN_DEVICE_LOCKS_H
#define KILN_DEVICE_LOCKS_H

#include <pthread.h>

typedef struct lasting_lock {
    pthread_mutex_t mutex;
    struct lasting_lock *next;
} lasting_lock;

/* Held while a device or stream is opened. It comes before every other. */
extern lasting_lock opening_lock;

/* Call it with `opening_lock` held. The lock must last as long as the process. A thread that holds one may
 * take only those that were started after it. */
void start_lock(lasting_lock *started);

static inline void take_lock(lasting_lock *taken) { pthread_mutex_lock(&taken->mutex); }
static inline void drop_lock(lasting_lock *held) { pthread_mutex_unlock(&held->mutex); }

/* How many forks lie between the start of the program and this process. */
extern int fork_depth;

#endif
