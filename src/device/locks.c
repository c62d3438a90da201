#include "device/locks.h"

lasting_lock opening_lock = {PTHREAD_MUTEX_INITIALIZER, NULL};
int fork_depth;
static lasting_lock *last_lock = &opening_lock;

void start_lock(lasting_lock *started) {
    pthread_mutex_init(&started->mutex, NULL);
    started->next = NULL;
    last_lock->next = started;
    last_lock = started;
}

static void take_all(void) {
    for (lasting_lock *each = &opening_lock; each; each = each->next) take_lock(each);
}

/* `opening_lock` guards the list, so it goes last. */
static void drop_all(void) {
    for (lasting_lock *each = opening_lock.next; each; each = each->next) drop_lock(each);
    drop_lock(&opening_lock);
}

static void enter_child(void) {
    fork_depth++;
    drop_all();
}

/* Handlers that are registered later run earlier, so the layers above take their own locks first. */
__attribute__((constructor(101))) static void watch_for_forks(void) {
    pthread_atfork(take_all, drop_all, enter_child);
}
