#include "base/large_stack.h"

#include "base/error.h"

#include <pthread.h>
#include <signal.h>

enum { STACK_BYTES = 16 << 20 };

typedef struct {
    kiln_status (*work)(void *context);
    void *context;
    saved_error failure;
} errand;

/* LLVM leaves its own stack for signals on the thread, which AddressSanitizer would try to unmap. */
static void *run_errand(void *context) {
    errand *given = context;
    stack_t for_signals;
    sigaltstack(NULL, &for_signals);
    if (given->work(given->context) != KILN_OK) save_error(&given->failure);
    sigaltstack(&for_signals, NULL);
    return NULL;
}

kiln_status run_on_large_stack(kiln_status (*work)(void *context), void *context) {
    errand given = {.work = work, .context = context};
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    bool has_started = pthread_create(&thread, &attributes, run_errand, &given) == 0;
    pthread_attr_destroy(&attributes);
    if (!has_started) return work(context);
    pthread_join(thread, NULL);
    return given.failure.code == KILN_OK ? KILN_OK : raise_error(&given.failure);
}
