/* A stand-in for libnvidia-ml, with what diagnosis asks of it. Its cards are all alike, as its plan says. */
#include "cuda/fake/driver.h"
#include "cuda/fake/plan.h"

#include <stdio.h>
#include <stdlib.h>

enum { NOT_FOUND = 6, MIG_SLOTS = 7, FIRST_INSTANCE = 100 };

/* A card's index, or FIRST_INSTANCE plus the slot of a MIG instance. */
typedef uintptr_t handle;

typedef struct {
    unsigned pid;
    unsigned long long bytes;
} process;

/* NOLINTBEGIN(misc-unused-parameters): the real library fixes the signatures. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

int nvmlInit_v2(void) {
    int result = planned_number("result", 0);
    if (result == FAKE_CRASH) abort();
    FILE *log = planned_word("log", NULL) ? fopen(planned_word("log", NULL), "ae") : NULL;
    if (log) (void)fclose(log);
    return result;
}
int nvmlShutdown(void) { return 0; }
int nvmlSystemGetDriverVersion(char *name, unsigned capacity) {
    snprintf(name, capacity, "%s", planned_word("release", ""));
    return 0;
}
int nvmlDeviceGetCount_v2(unsigned *count) {
    *count = (unsigned)planned_number("card_count", 1);
    return 0;
}
int nvmlDeviceGetHandleByIndex_v2(unsigned index, handle *card) {
    *card = index;
    return 0;
}
int nvmlDeviceGetName(handle card, char *name, unsigned capacity) {
    snprintf(name, capacity, "%s", planned_word("name", "Tesla T4"));
    return 0;
}
int nvmlDeviceGetUUID(handle card, char *uuid, unsigned capacity) {
    snprintf(uuid, capacity, "%s-%08u-aaaa-bbbb-cccc-0123456789ab", card < FIRST_INSTANCE ? "GPU" : "MIG",
             (unsigned)card % FIRST_INSTANCE);
    return 0;
}
int nvmlDeviceGetCudaComputeCapability(handle card, int *major, int *minor) {
    *major = planned_number("capability", 75) / 10;
    *minor = planned_number("capability", 75) % 10;
    return 0;
}
int nvmlDeviceGetComputeMode(handle card, int *mode) {
    *mode = planned_number("compute_mode", 0);
    return 0;
}
int nvmlDeviceGetMigMode(handle card, int *current, int *pending) {
    *current = *pending = planned_word("mig_instances", NULL) != NULL;
    return 0;
}
int nvmlDeviceGetMaxMigDeviceCount(handle card, unsigned *count) {
    *count = MIG_SLOTS;
    return 0;
}
int nvmlDeviceGetMigDeviceHandleByIndex(handle card, unsigned slot, handle *instance) {
    *instance = FIRST_INSTANCE + slot;
    return (int)slot < planned_number("mig_instances", 0) ? 0 : NOT_FOUND;
}
int nvmlDeviceGetComputeRunningProcesses(handle card, unsigned *count, process *processes) {
    processes[0] = (process){(unsigned)planned_number("holder", 0), 1 << 20};
    *count = processes[0].pid != 0;
    return 0;
}

/* NOLINTEND(misc-unused-parameters) */
